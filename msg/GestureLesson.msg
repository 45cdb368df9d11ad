# How teaching stands. Latched, and sent at each change.
uint8 IDLE = 0  # nothing has been asked for
uint8 SETTLE = 1  # waiting for the arms to rest
uint8 READY = 2  # waiting for a repetition
uint8 RECORDING = 3
uint8 LEARNED = 4  # saved, and in use
uint8 FAILED = 5  # or cancelled; the model is as it was

uint8 version 1
uint32 lesson  # as the service answered
string label
uint8 state
uint8 repetitions_done
uint8 repetitions_wanted
string prompt  # for a robot to say or show
string[] alike  # with LEARNED: the gestures that this one may be taken for
string[] known  # every gesture in the model
