"""polybrain: objective → plan → claims → checked claims → brief → verdicts. Code fixes the stages."""
