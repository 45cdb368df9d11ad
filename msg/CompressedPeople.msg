# People for a slow link. Their depth is left empty, and follows as one 16-bit PNG each, in steps of `unit`.
uint8 version 1
People people
uint16 unit  # millimetres
uint32[] sizes  # of the PNGs, in bytes
uint8[] pngs
