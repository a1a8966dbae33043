# Deployments for a Prefect work pool, in place of `evenhand serve`. In the study's folder:
#
#   prefect worker start --pool evenhand --type process    # makes the pool, and keeps running
#   prefect deploy --all
#
# The worker needs Evenhand installed, and this folder at this path: runs are recorded in its git.
# In a copy of this study, rename the deployments, or it takes over the original's.
pull: null  # `prefect deploy` then has every run start in this folder

definitions:
  pool: &pool
    name: evenhand
    job_variables:
      env:
        DO_NOT_TRACK: "1"
        DVC_NO_ANALYTICS: "1"
        PREFECT_SERVER_ANALYTICS_ENABLED: "false"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"

deployments:
  - name: evenhand-adult-nightly
    entrypoint: evenhand_flows.orchestration.study_flows.run_isolated
    work_pool: *pool
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC

  - name: evenhand-adult-on-request
    entrypoint: evenhand_flows.orchestration.sweep_flow.sweep
    work_pool: *pool
