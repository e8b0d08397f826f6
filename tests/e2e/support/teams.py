"""Team files, as mappings. The launcher supplies the model called `main`."""


def agent(*toolsets, delegates_to=(), **settings):
    """A toolset is given by its type or as a whole mapping."""
    entries = [{"type": each} if isinstance(each, str) else each for each in toolsets]
    if delegates_to:
        entries.append({"type": "background_agents"})
        settings["sub_agents"] = list(delegates_to)
    return {"model": "main", "toolsets": entries, **settings}


def solo(*toolsets, **settings):
    return {"agents": {"root": agent(*toolsets, **settings)}}


def crew(*toolsets, **worker_settings):
    """root delegates to lead and worker, and lead to worker. All three have the toolsets."""
    return {
        "agents": {
            "root": agent(*toolsets, delegates_to=["lead", "worker"]),
            "lead": agent(*toolsets, delegates_to=["worker"]),
            "worker": agent(*toolsets, **worker_settings),
        }
    }


def with_model(team, **settings):
    return {**team, "models": {"main": settings}}


def with_rules(team, **permissions):
    return {**team, "permissions": permissions}
