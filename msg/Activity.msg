string body  # as in /humotion/skeletons
string label  # empty when no taught activity applies
string[] labels  # all that the model was taught
float32[] probabilities  # of each of labels, given that it is one of them
float32 confidence  # 0 to 1
bool anomaly  # the movement is unlike every taught activity
