//! The types of the REST APIs and of the link between hub and engine.
//!
//! Ids are opaque text, and times are milliseconds since the Unix epoch. Every failure answers an [`ApiError`].
//!
//! # The hub, under `/api/v1`
//!
//! | Route | Takes | Gives |
//! |---|---|---|
//! | `GET /setup` (public) | | [`SetupStatus`] |
//! | `POST /setup` (public; signs in) | [`Setup`] | [`User`] |
//! | `POST /session` (public) | [`SignIn`] | [`User`] |
//! | `GET /session`, `DELETE /session` | | [`User`], nothing |
//! | `POST /password` (public; signs in) | [`ChoosePassword`] | [`User`] |
//! | `POST /sso/begin` (public) | [`BeginSso`] | [`SsoRedirect`] |
//! | `POST /sso/finish` (public; signs in) | [`FinishSso`] | [`User`] |
//! | `GET /organization/sso`, `PUT` and `DELETE` the same | [`NewSso`] | [`Sso`] |
//! | `PUT /session/password` | [`ChangePassword`] | nothing |
//! | `GET /sessions`, `DELETE /sessions/{id}` | | [`OpenSession`]s, nothing |
//! | `GET /users`, `POST /users` | [`ListQuery`], [`NewMember`] | [`Page`] of [`Member`], [`Invitation`] |
//! | `GET /users/{id}`, `PUT /users/{id}` | [`NewMember`] | [`Member`] |
//! | `POST /users/{id}/deactivate`, `POST /users/{id}/activate` | | [`Member`] |
//! | `POST /users/{id}/reset-password` | | [`Invitation`] |
//! | `GET /groups`, `POST /groups` | [`NewGroup`] | [`Group`]s, one |
//! | `PUT /groups/{id}`, `DELETE /groups/{id}` | [`NewGroup`] | [`Group`], nothing |
//! | `GET /directory` | [`ListQuery`] | [`Page`] of [`Party`] |
//! | `GET /sharing/{id}`, `PUT /sharing/{id}` | [`NewSharing`] | [`Sharing`] |
//! | `GET /audit`, `GET /audit/download` | [`AuditQuery`] | [`Page`] of [`AuditEntry`], a CSV file |
//! | `GET /organization` | | [`Organization`] |
//! | `GET /organizations`, `POST /organizations` | [`NewOrganization`] | [`Organization`]s, [`CreatedOrganization`] |
//! | `PUT /organizations/{id}` | [`EditOrganization`] | [`Organization`] |
//! | `POST /organizations/{id}/administrators` | [`NewAdministrator`] | [`Invitation`] |
//! | `GET /tokens`, `DELETE /tokens/{id}` | | [`Token`]s, nothing |
//! | `POST /tokens` | [`NewToken`] | [`CreatedToken`] |
//! | `GET /organization/settings`, `PUT /organization/settings` | [`OrganizationSettings`] | [`OrganizationSettings`] |
//! | `GET /live` (WebSocket) | | [`Change`]s |
//! | `GET /system-engine/catalog` | | [`millrace_model::Catalog`] |
//! | `GET /samples`, `GET /samples/{id}` | | [`Sample`]s, [`SampleDetail`] |
//! | `GET /pipelines` | [`PipelineQuery`] | [`Page`] of [`PipelineSummary`] |
//! | `POST /pipelines` | [`NewPipeline`] | [`PipelineDetail`] |
//! | `GET /pipelines/labels` | [`LabelQuery`] | labels |
//! | `POST /pipelines/import` | a file's bytes | [`ImportReport`] |
//! | `POST /pipelines/commit` | [`Commit`] | [`Committed`] |
//! | `POST /pipelines/export` | [`Export`] | a file's bytes |
//! | `GET /pipelines/{id}`, `DELETE /pipelines/{id}` | | [`PipelineDetail`], nothing |
//! | `POST /pipelines/{id}/duplicate` | [`Duplicate`] | [`PipelineDetail`] |
//! | `POST /pipelines/{id}/labels` | [`Relabel`] | [`PipelineSummary`] |
//! | `PUT /pipelines/{id}/sample` | [`MarkSample`] | [`PipelineSummary`] |
//! | `PUT /pipelines/{id}/authoring-engine` | [`AuthoringEngine`] | nothing |
//! | `POST /pipelines/{id}/draft` | [`OpenDraft`] | [`PipelineDetail`] |
//! | `PUT /pipelines/{id}/draft`, `DELETE /pipelines/{id}/draft` | [`SaveDraft`], nothing | [`PipelineDetail`], nothing |
//! | `GET /pipelines/{id}/versions` | | [`Version`]s, newest first |
//! | `POST /pipelines/{id}/versions` | [`Publish`] | [`Version`] |
//! | `GET /pipelines/{id}/versions/{version}`, `DELETE` the same | | [`VersionDetail`], nothing |
//! | `PUT /pipelines/{id}/versions/{version}/tags` | [`Tags`] | [`Version`] |
//! | `GET /pipelines/{id}/dependents` | | [`Dependents`] |
//! | `POST /pipelines/{id}/update-fragment` | [`UpdateFragment`] | [`PipelineSummary`] |
//! | `POST /pipelines/{id}/match-connection` | [`MatchConnection`] | [`PipelineSummary`] |
//! | `GET /connections` | [`ConnectionQuery`] | [`Page`] of [`Connection`] |
//! | `POST /connections`, `PUT /connections/{id}` | [`NewConnection`] | [`Connection`] |
//! | `GET /connections/{id}`, `DELETE /connections/{id}` | | [`Connection`], nothing |
//! | `GET /connections/{id}/uses` | | [`ConnectionUses`] |
//! | `GET /trash` | [`TrashQuery`] | [`Page`] of [`TrashEntry`] |
//! | `POST /trash/{id}/restore`, `DELETE /trash/{id}` | | [`Restored`], nothing |
//! | `GET /estate` | | [`estate::PulledEstate`] |
//! | `POST /estate/plan`, `POST /estate/apply` | [`estate::EstateWish`], [`estate::ApplyEstate`] | [`estate::EstatePlan`] |
//! | `GET /dashboard` | | [`Dashboard`] |
//! | `GET /jobs` | [`JobQuery`] | [`Page`] of [`Job`] |
//! | `GET /jobs/facets`, `GET /jobs/tally` | | [`JobFacets`], [`JobTally`] |
//! | `GET /jobs/queue` | [`ListQuery`] | [`Page`] of [`QueueEntry`] |
//! | `POST /jobs` | [`NewJob`] | [`Job`] |
//! | `GET /jobs/{id}`, `DELETE /jobs/{id}` | | [`Job`], nothing |
//! | `PUT /jobs/{id}` | [`EditJob`] | [`Job`] |
//! | `POST /jobs/{id}/start`, and so for each [`JobAction`] | | [`Job`] |
//! | `GET /jobs/{id}/offsets` | | [`InstanceOffset`]s |
//! | `PUT /jobs/{id}/offsets/{instance}` | [`UploadOffset`] | [`InstanceOffset`]s |
//! | `GET /jobs/{id}/runs` | | [`Run`]s, newest first |
//! | `GET /jobs/{id}/runs/{run}` | | [`RunSummary`] |
//! | `GET /jobs/{id}/version`, and so for a template | | [`VersionDetail`] |
//! | `PUT /jobs/{id}/version` | [`SetVersion`] | [`Job`] |
//! | `GET /jobs/{id}/document` | | the [`millrace_model::Pipeline`] that its latest run started with |
//! | `GET /draft-runs` | [`ListQuery`] | [`Page`] of [`Job`] |
//! | `GET /pipelines/{id}/draft-run` | | [`Job`], or null |
//! | `POST /pipelines/{id}/draft-run` | [`StartDraftRun`] | [`Job`] |
//! | `GET /jobs/{id}/metrics` | | [`JobMetrics`] |
//! | `GET /jobs/{id}/live` (WebSocket) | | [`JobMetrics`], whenever they change |
//! | `POST /jobs/bulk` | [`BulkJobs`] | [`BulkResult`]s |
//! | `POST /jobs/export` | [`ExportJobs`] | a file's bytes |
//! | `POST /jobs/import` | [`ImportJobs`], and a file's bytes | [`JobImportReport`] |
//! | `POST /jobs/{id}/detach` | | [`Job`] |
//! | `GET /templates` | [`TemplateQuery`] | [`Page`] of [`Template`] |
//! | `POST /templates`, `PUT /templates/{id}` | [`NewTemplate`] | [`Template`] |
//! | `GET /templates/{id}`, `DELETE /templates/{id}` | | [`Template`], nothing |
//! | `POST /templates/{id}/archive`, `POST /templates/{id}/restore` | | [`Template`] |
//! | `POST /templates/{id}/rows` | CSV or JSON | the `rows` of a [`NewInstances`] |
//! | `POST /templates/{id}/instances` | [`NewInstances`] | [`Job`]s |
//! | `GET /templates/{id}/instances` | [`ListQuery`] | [`Page`] of [`TemplateInstance`] |
//! | `GET /templates/{id}/instances/{job}/runs` | | [`Run`]s, newest first |
//! | `GET /engines`, `GET /engines/{id}`, `DELETE /engines/{id}` | | [`Engine`]s, one, nothing |
//! | `GET /engines/search` | [`EngineQuery`] | [`Page`] of [`Engine`] |
//! | `PUT /engines/{id}/settings` | [`EngineSettings`] | [`Engine`] |
//! | `POST /engines/{id}/balance` | | the [`Named`] jobs that are leaving it |
//! | `POST /engines/{id}/tickets` | [`ticket::Grant`] | [`ticket::Ticket`] |
//! | `GET /jobs/{id}/history`, `GET /engines/{id}/history`, `GET /system/history` | [`HistoryQuery`] | [`History`] |
//! | `GET /jobs/{id}/log`, `GET /engines/{id}/log` | [`LogQuery`] | [`LogPage`] |
//! | `GET /jobs/{id}/log/download`, and so for an engine | [`LogQuery`] | a text file |
//! | `POST /replay-order` (engine token) | [`ReplayTicket`] | [`ReplayOrder`] |
//! | `GET /schedules` | [`ScheduleQuery`] | [`Page`] of [`Schedule`] |
//! | `POST /schedules`, `PUT /schedules/{id}` | [`NewSchedule`] | [`Schedule`] |
//! | `GET /schedules/{id}`, `DELETE /schedules/{id}` | | [`Schedule`], nothing |
//! | `POST /schedules/{id}/pause`, `POST /schedules/{id}/resume` | | [`Schedule`] |
//! | `GET /schedules/triggers` | [`TriggerQuery`] | [`Page`] of [`ScheduleTrigger`] |
//! | `POST /schedules/forecast` | [`Timing`] | [`Forecast`] |
//! | `GET /schedules/time-zones` | | their names |
//! | `GET /sequences` | [`SequenceQuery`] | [`Page`] of [`Sequence`] |
//! | `POST /sequences`, `PUT /sequences/{id}` | [`NewSequence`] | [`Sequence`] |
//! | `GET /sequences/{id}`, `DELETE /sequences/{id}` | | [`Sequence`], nothing |
//! | `POST /sequences/{id}/start`, `POST /sequences/{id}/stop` | | [`Sequence`] |
//! | `GET /sequences/{id}/runs` | [`ListQuery`] | [`Page`] of [`SequenceRun`] |
//! | `GET /topologies`, `POST /topologies` | [`ListQuery`], [`NewTopology`] | [`Page`] of [`TopologySummary`], [`Topology`] |
//! | `GET /topologies/{id}`, `PUT` and `DELETE` the same | [`TopologyTitle`] | [`Topology`] |
//! | `POST /topologies/{id}/draft`, `DELETE` the same | [`EditMap`] | [`Topology`] |
//! | `GET /topologies/{id}/versions`, `POST` the same | [`PublishTopology`] | [`Page`] of [`TopologyVersion`], [`Topology`] |
//! | `GET /topologies/{id}/health` | | [`JobHealth`]s |
//! | `POST /topologies/{id}/start`, `POST /topologies/{id}/stop` | | [`BulkResult`]s |
//! | `GET /lineage`, `GET /topologies/{id}/lineage` | | [`Lineage`] |
//! | `GET /topology-proposals`, `POST` the same | [`ChosenJobs`] | [`Page`] of [`TopologyProposal`], [`TopologyMap`] |
//! | `GET /topologies/{id}/slas`, `POST` the same | [`NewSla`] | [`Sla`]s, one |
//! | `GET /slas/{id}`, `PUT` and `DELETE` the same | [`NewSla`] | [`Sla`] |
//! | `GET /alerts` | [`AlertQuery`] | [`Page`] of [`AlertEntry`] |
//! | `POST /alerts/{id}/acknowledge`, `POST /alerts/acknowledge` | [`AcknowledgeAlerts`] | [`AlertEntry`], [`AcknowledgedAlerts`] |
//! | `GET /alerts/settings`, `PUT` the same | [`AlertSettings`] | [`AlertSettings`] |
//! | `GET /subscriptions`, `POST /subscriptions` | [`ListQuery`], [`NewSubscription`] | [`Page`] of [`Subscription`], one |
//! | `GET /subscriptions/{id}`, `PUT` and `DELETE` the same | [`NewSubscription`] | [`Subscription`] |
//! | `POST /subscriptions/{id}/enable`, and `disable` | | [`Subscription`] |
//! | `POST /subscriptions/{id}/test`, `POST /deliveries/{id}/retry` | | [`Delivery`] |
//! | `GET /deliveries` | [`DeliveryQuery`] | [`Page`] of [`Delivery`] |
//! | `GET /reports`, `POST /reports` | [`ListQuery`], [`NewReportDefinition`] | [`Page`] of [`ReportDefinition`], one |
//! | `GET /reports/{id}`, `PUT` and `DELETE` the same | [`NewReportDefinition`] | [`ReportDefinition`] |
//! | `POST /reports/{id}/generate` | [`GenerateReport`] | [`DeliveryReport`] |
//! | `GET /reports/{id}/stored` | [`ListQuery`] | [`Page`] of [`ReportHeading`] |
//! | `GET /reports/{id}/stored/{number}`, and its `/csv` | | [`DeliveryReport`], a CSV file |
//! | `POST /reports/{id}/stored/{number}/mail` | [`MailReport`] | nothing |
//! | `GET /agents`, `POST /agents` | [`NewAgent`] | [`Agent`]s, [`AgentToken`] |
//! | `POST /agents/{id}/token`, `DELETE /agents/{id}` | | [`AgentToken`], nothing |
//! | `GET /deployments`, `POST /deployments` | [`ListQuery`], [`NewDeployment`] | [`Page`] of [`Deployment`], one |
//! | `GET /deployments/{id}`, `PUT` and `DELETE` the same | [`NewDeployment`] | [`Deployment`] |
//! | `POST /deployments/{id}/start`, and `stop`, `force` and `scale` | [`DeploymentScale`] | [`Deployment`] |
//! | `POST /agent-sync` (agent token) | [`AgentReport`] | [`AgentOrders`] |
//! | `POST /enrolment` (a deployment's token) | [`Enrolment`] | [`CreatedToken`] |
//! | `GET /link` (WebSocket; engine token) | [`link::FromEngine`] | [`link::FromHub`] |
//! | `POST /secrets/redeem` (engine token) | [`link::Redeem`] | [`link::Redeemed`] |
//! | `POST /connection-values` (engine token) | [`link::FetchConnection`] | [`millrace_model::connection::ConnectionValues`] |
//!
//! # An engine, under `/api/v1`, with a ticket as the bearer token
//!
//! | Route | Takes | Gives |
//! |---|---|---|
//! | `GET /catalog` | | [`millrace_model::Catalog`] |
//! | `GET /libraries`, `POST /libraries` (makes the ticket's [`LibraryChange`]) | a file, for an upload | [`StageLibrary`]s |
//! | `POST /validate` | [`ValidateRequest`] | [`millrace_model::Verdict`] |
//! | `POST /preview` | [`PreviewRequest`] | [`Preview`] |
//! | `POST /tests/run`, `POST /tests/draft` | [`RunTests`], [`DraftTest`] | [`TestResult`]s, [`DraftedTest`] |
//! | `POST /connection/test`, `POST /connection/contents` | [`Tried`] | [`Reached`], [`Contents`] |
//! | `POST /connection/preview` | [`PreviewContent`] | [`Preview`] |
//! | `POST /jobs/{id}/errors` | [`ErrorSearch`] | [`ErrorPage`] |
//! | `GET /jobs/{id}/replays`, `POST /jobs/{id}/replays` | [`NewReplay`] | [`Replay`]s, newest first; one |
//! | `POST /jobs/{id}/replays/stop` | | nothing |
//! | `GET /jobs/{id}/snapshots`, `POST /jobs/{id}/snapshots` | [`NewSnapshot`] | [`SnapshotInfo`]s, one |
//! | `GET /jobs/{id}/snapshots/{snapshot}`, `DELETE` | | [`Snapshot`], nothing |
//! | `GET /jobs/{id}/rules` | | [`RuleStatus`]es |
//! | `DELETE /jobs/{id}/rules/{rule}/alert` | | nothing |
//!
//! Both answer `GET /healthz`, outside `/api/v1`, to anyone, and `GET /metrics` to a Prometheus that has a token.

mod alerts;
mod audit;
mod common;
mod connections;
mod engines;
mod errors;
pub mod estate;
mod history;
mod home;
mod jobs;
mod libraries;
pub mod link;
mod logs;
mod organization;
mod overview;
mod people;
mod pipelines;
mod preview;
mod provisioning;
mod queries;
mod reports;
mod roles;
mod schedules;
mod security;
mod sequences;
mod sharing;
mod slas;
mod sso;
mod subscriptions;
mod templates;
mod testing;
pub mod ticket;
mod topologies;
mod watch;

pub use alerts::*;
pub use audit::*;
pub use common::*;
pub use connections::*;
pub use engines::*;
pub use errors::*;
pub use history::*;
pub use home::*;
pub use jobs::*;
pub use libraries::*;
pub use logs::*;
pub use organization::*;
pub use overview::*;
pub use people::*;
pub use pipelines::*;
pub use preview::*;
pub use provisioning::*;
pub use queries::*;
pub use reports::*;
pub use roles::*;
pub use schedules::*;
pub use security::*;
pub use sequences::*;
pub use sharing::*;
pub use slas::*;
pub use sso::*;
pub use subscriptions::*;
pub use templates::*;
pub use testing::*;
pub use topologies::*;
pub use watch::*;

/// Where the versioned routes of hub and engine live.
pub const API: &str = "/api/v1";

/// The largest file or document that hub and engine accept.
pub const MAX_DOCUMENT_BYTES: usize = 32 * 1024 * 1024;
