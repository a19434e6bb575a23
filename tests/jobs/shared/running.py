from millsight.jobs.shared.options import JobOptions
from millsight.jobs.shared.run import start_run


def new_run(**options):
    return start_run("test", dict.fromkeys(JobOptions.__annotations__) | {"seed": 0} | options)
