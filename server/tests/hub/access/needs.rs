//! What each operation of the API needs of its caller.

use self::Needs::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    Nobody,
    /// That of an engine, an agent or a deployment.
    MachineToken,
    /// It answers any user, with what is theirs.
    AnyUser,
    /// It is about one session or token, which is its user's or an administrator's to end.
    ItsUser,
    SomeRole,
    Administrator,
    SystemAdministrator,
    Read,
    Write,
    Execute,
    Ownership,
}

/// What operations need. A path's parameters are filled from the things of the test.
pub const TABLE: &[(Needs, &str)] = &[
    (Nobody, "GET /healthz, GET /setup, POST /setup, POST /session, POST /password"),
    (Nobody, "POST /sso/begin, POST /sso/finish"),
    (MachineToken, "GET /link, POST /replay-order, POST /secrets/redeem, POST /connection-values"),
    (MachineToken, "POST /agent-sync, POST /enrolment"),
    (AnyUser, "GET /session, DELETE /session, PUT /session/password, GET /sessions, GET /tokens, POST /tokens"),
    (AnyUser, "GET /organization, GET /organization/settings, GET /directory, GET /dashboard, GET /live, GET /metrics"),
    (ItsUser, "DELETE /sessions/{id}, DELETE /tokens/{id}"),
    (Administrator, "PUT /organization/settings, GET /audit, GET /audit/download"),
    (Administrator, "GET /organization/sso, PUT /organization/sso, DELETE /organization/sso"),
    (Administrator, "GET /users, POST /users, GET /users/{id}, PUT /users/{id}, POST /users/{id}/reset-password"),
    (Administrator, "POST /users/{id}/activate, POST /users/{id}/deactivate"),
    (Administrator, "GET /groups, POST /groups, PUT /groups/{id}, DELETE /groups/{id}"),
    (SystemAdministrator, "GET /organizations, POST /organizations, PUT /organizations/{id}"),
    (SystemAdministrator, "POST /organizations/{id}/administrators, GET /system/history"),
    (Read, "GET /sharing/{id}"),
    (Ownership, "PUT /sharing/{id}"),
    // Pipelines.
    (SomeRole, "GET /pipelines, POST /pipelines, GET /pipelines/labels, POST /pipelines/import, GET /trash"),
    (Write, "POST /pipelines/commit"),
    (SomeRole, "GET /samples, GET /system-engine/catalog, GET /draft-runs"),
    (Read, "GET /pipelines/{id}, GET /pipelines/{id}/versions, GET /pipelines/{id}/versions/{version}"),
    (Read, "GET /pipelines/{id}/dependents, GET /pipelines/{id}/draft-run, POST /pipelines/{id}/duplicate"),
    (Read, "POST /pipelines/export, GET /samples/{id}"),
    (Write, "DELETE /pipelines/{id}, POST /pipelines/{id}/labels, PUT /pipelines/{id}/sample"),
    (Write, "POST /pipelines/{id}/draft, PUT /pipelines/{id}/draft, DELETE /pipelines/{id}/draft"),
    (Write, "POST /pipelines/{id}/versions, DELETE /pipelines/{id}/versions/{version}"),
    (Write, "PUT /pipelines/{id}/versions/{version}/tags, PUT /pipelines/{id}/authoring-engine"),
    (Write, "POST /pipelines/{id}/update-fragment, POST /trash/{id}/restore, DELETE /trash/{id}"),
    (Execute, "POST /pipelines/{id}/draft-run"),
    // Connections.
    (SomeRole, "GET /connections, POST /connections"),
    (Read, "GET /connections/{id}, GET /connections/{id}/uses"),
    (Write, "PUT /connections/{id}, DELETE /connections/{id}, POST /pipelines/{id}/match-connection"),
    // Jobs.
    (SomeRole, "GET /jobs, GET /jobs/facets, GET /jobs/tally, GET /jobs/queue, POST /jobs/bulk, POST /jobs/import"),
    (Read, "POST /jobs, POST /jobs/export, GET /jobs/{id}, GET /jobs/{id}/document, GET /jobs/{id}/offsets"),
    (Read, "GET /jobs/{id}/runs, GET /jobs/{id}/runs/{run}, GET /jobs/{id}/metrics, GET /jobs/{id}/live"),
    (Read, "GET /jobs/{id}/version, GET /templates/{id}/version"),
    (Read, "GET /jobs/{id}/history, GET /jobs/{id}/log, GET /jobs/{id}/log/download, GET /jobs/{id}/queries"),
    (
        Write,
        "PUT /jobs/{id}, DELETE /jobs/{id}, PUT /jobs/{id}/version, POST /jobs/{id}/upgrade, POST /jobs/{id}/detach",
    ),
    (Execute, "POST /jobs/{id}/start, POST /jobs/{id}/stop, POST /jobs/{id}/force-stop, POST /jobs/{id}/acknowledge"),
    (Execute, "POST /jobs/{id}/synchronize, POST /jobs/{id}/balance, POST /jobs/{id}/reset-origin"),
    (Execute, "PUT /jobs/{id}/offsets/{instance}"),
    // Templates, schedules and sequences.
    (SomeRole, "GET /templates, GET /sequences, POST /sequences, GET /schedules, GET /schedules/triggers"),
    (SomeRole, "POST /schedules/forecast, GET /schedules/time-zones"),
    (Read, "POST /templates, GET /templates/{id}, GET /templates/{id}/instances"),
    (
        Read,
        "GET /templates/{id}/instances/{job}/runs, GET /schedules/{id}, GET /sequences/{id}, GET /sequences/{id}/runs",
    ),
    (Write, "PUT /templates/{id}, DELETE /templates/{id}, POST /templates/{id}/archive, POST /templates/{id}/restore"),
    (Write, "PUT /schedules/{id}, DELETE /schedules/{id}, PUT /sequences/{id}, DELETE /sequences/{id}"),
    (Execute, "POST /templates/{id}/rows, POST /templates/{id}/instances, POST /schedules"),
    (Execute, "POST /schedules/{id}/pause, POST /schedules/{id}/resume"),
    (Execute, "POST /sequences/{id}/start, POST /sequences/{id}/stop"),
    // Each thing of an estate takes what it takes elsewhere.
    (AnyUser, "GET /estate, POST /estate/plan, POST /estate/apply"),
    // Engines.
    (SomeRole, "GET /engines, GET /engines/search"),
    (Read, "GET /engines/{id}, GET /engines/{id}/history, GET /engines/{id}/log, GET /engines/{id}/log/download"),
    (Read, "POST /engines/{id}/tickets"),
    (Write, "PUT /engines/{id}/settings, POST /engines/{id}/balance, DELETE /engines/{id}"),
    // Topologies and their SLAs.
    (SomeRole, "GET /topologies, POST /topologies, GET /topology-proposals, POST /topology-proposals, GET /lineage"),
    (Read, "GET /topologies/{id}, GET /topologies/{id}/versions, GET /topologies/{id}/health"),
    (Read, "GET /topologies/{id}/lineage, GET /topologies/{id}/slas, GET /slas/{id}"),
    (Write, "PUT /topologies/{id}, DELETE /topologies/{id}, POST /topologies/{id}/versions"),
    (Write, "POST /topologies/{id}/draft, DELETE /topologies/{id}/draft"),
    (Write, "POST /topologies/{id}/slas, PUT /slas/{id}, DELETE /slas/{id}"),
    (Execute, "POST /topologies/{id}/start, POST /topologies/{id}/stop"),
    // Alerts and subscriptions.
    (AnyUser, "GET /alerts, POST /alerts/acknowledge, GET /alerts/settings, GET /deliveries"),
    (Administrator, "PUT /alerts/settings"),
    (SomeRole, "GET /subscriptions, POST /subscriptions"),
    (Read, "GET /subscriptions/{id}"),
    (Write, "PUT /subscriptions/{id}, DELETE /subscriptions/{id}"),
    (Execute, "POST /subscriptions/{id}/enable, POST /subscriptions/{id}/disable, POST /subscriptions/{id}/test"),
    (Execute, "POST /alerts/{id}/acknowledge, POST /deliveries/{id}/retry"),
    // Reports.
    (SomeRole, "GET /reports"),
    (Read, "POST /reports, GET /reports/{id}, GET /reports/{id}/stored"),
    (Read, "GET /reports/{id}/stored/{number}, GET /reports/{id}/stored/{number}/csv"),
    (Write, "PUT /reports/{id}, DELETE /reports/{id}"),
    (Execute, "POST /reports/{id}/generate, POST /reports/{id}/stored/{number}/mail"),
    // Provisioning.
    (SomeRole, "GET /agents, POST /agents, GET /deployments"),
    (Read, "GET /deployments/{id}"),
    (Write, "POST /agents/{id}/token, DELETE /agents/{id}, PUT /deployments/{id}, DELETE /deployments/{id}"),
    (Execute, "POST /deployments, POST /deployments/{id}/start, POST /deployments/{id}/stop"),
    (Execute, "POST /deployments/{id}/scale, POST /deployments/{id}/force"),
];
