name: polyroute
version: "1"
description: Adds /skill NAME, and gives delegate_task a profile, a model role, an agent, a model and toolsets.
