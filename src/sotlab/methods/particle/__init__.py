"""The CNN and CDBN particle tracker with selective search of Zhong and Pan, 2016."""
