"""polybrain: objective → plan → claims → checked claims → brief → verdicts.

`pipeline.py` runs the stages of `research/` and `drafts/`, and then writes the files of `outputs/`. Those
three import nothing of each other; what they share is in the modules beside them.
"""
