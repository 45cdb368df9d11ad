string HEEL_STRIKE = heel_strike
string TOE_OFF = toe_off

string kind
string side  # left or right; empty when the tracker cannot tell them apart
float32 age  # seconds before the header's stamp
