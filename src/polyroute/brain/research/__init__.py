"""From the objective to checked claims: the plan, its rounds, researchers and builders."""
