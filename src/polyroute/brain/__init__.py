"""polybrain: objective → plan → claims → checked claims → brief → verdicts. `pipeline.py` has the stages."""
