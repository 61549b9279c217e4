//! The rules that a handler can name, as in `Caller<may::ExecuteJob>`.

use millrace_protocol::Permission::{self, Execute, Read, Write};
use millrace_protocol::{Role, Subject};

pub enum Need {
    /// Any user will do. The handler gives each only what is theirs to see or change.
    Nothing,
    Role(Role),
    SystemAdministrator,
    /// On the thing that `{id}` names in the path, with the role that goes with it.
    Permission(Subject, Permission),
}

pub trait Rule: Send + Sync + 'static {
    const NEED: Need;
}

macro_rules! rules {
    ($($name:ident: $need:expr,)+) => {$(
        pub enum $name {}

        impl Rule for $name {
            const NEED: Need = $need;
        }
    )+};
}

rules! {
    Enter: Need::Nothing,
    Administer: Need::Role(Role::OrganizationAdministrator),
    AdministerSystem: Need::SystemAdministrator,

    UsePipelines: Need::Role(Role::PipelineUser),
    EditPipelines: Need::Role(Role::PipelineEditor),
    ReadPipeline: Need::Permission(Subject::Pipeline, Read),
    WritePipeline: Need::Permission(Subject::Pipeline, Write),
    ExecutePipeline: Need::Permission(Subject::Pipeline, Execute),

    UseConnections: Need::Role(Role::ConnectionUser),
    EditConnections: Need::Role(Role::ConnectionEditor),
    ReadConnection: Need::Permission(Subject::Connection, Read),
    WriteConnection: Need::Permission(Subject::Connection, Write),

    ViewJobs: Need::Role(Role::JobViewer),
    OperateJobs: Need::Role(Role::JobOperator),
    ReadJob: Need::Permission(Subject::Job, Read),
    WriteJob: Need::Permission(Subject::Job, Write),
    ExecuteJob: Need::Permission(Subject::Job, Execute),
    ReadTemplate: Need::Permission(Subject::Template, Read),
    WriteTemplate: Need::Permission(Subject::Template, Write),
    ExecuteTemplate: Need::Permission(Subject::Template, Execute),
    ReadSequence: Need::Permission(Subject::Sequence, Read),
    WriteSequence: Need::Permission(Subject::Sequence, Write),
    ExecuteSequence: Need::Permission(Subject::Sequence, Execute),

    OperateSchedules: Need::Role(Role::SchedulerOperator),
    ReadSchedule: Need::Permission(Subject::Schedule, Read),
    WriteSchedule: Need::Permission(Subject::Schedule, Write),
    ExecuteSchedule: Need::Permission(Subject::Schedule, Execute),

    UseTopologies: Need::Role(Role::TopologyUser),
    EditTopologies: Need::Role(Role::TopologyEditor),
    ReadTopology: Need::Permission(Subject::Topology, Read),
    WriteTopology: Need::Permission(Subject::Topology, Write),
    ExecuteTopology: Need::Permission(Subject::Topology, Execute),
    ReadSla: Need::Permission(Subject::Sla, Read),
    WriteSla: Need::Permission(Subject::Sla, Write),

    Subscribe: Need::Role(Role::NotificationUser),
    ReadSubscription: Need::Permission(Subject::Subscription, Read),
    WriteSubscription: Need::Permission(Subject::Subscription, Write),
    ExecuteSubscription: Need::Permission(Subject::Subscription, Execute),

    OperateReports: Need::Role(Role::ReportingOperator),
    ReadReport: Need::Permission(Subject::Report, Read),
    WriteReport: Need::Permission(Subject::Report, Write),
    ExecuteReport: Need::Permission(Subject::Report, Execute),

    Provision: Need::Role(Role::ProvisioningOperator),
    WriteAgent: Need::Permission(Subject::Agent, Write),
    ReadDeployment: Need::Permission(Subject::Deployment, Read),
    WriteDeployment: Need::Permission(Subject::Deployment, Write),
    ExecuteDeployment: Need::Permission(Subject::Deployment, Execute),

    UseEngines: Need::Role(Role::EngineUser),
    ReadEngine: Need::Permission(Subject::Engine, Read),
    WriteEngine: Need::Permission(Subject::Engine, Write),
}
