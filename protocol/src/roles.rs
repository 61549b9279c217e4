//! What a user may do at all. What they may do it to is a matter of [sharing](crate::Sharing).

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Permission, Subject};

pub type Roles = BTreeSet<Role>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    OrganizationAdministrator,
    PipelineEditor,
    PipelineUser,
    ConnectionEditor,
    ConnectionUser,
    JobOperator,
    JobViewer,
    SchedulerOperator,
    TopologyEditor,
    TopologyUser,
    NotificationUser,
    ReportingOperator,
    ProvisioningOperator,
    EngineAdministrator,
    EngineUser,
}

impl Role {
    pub const ALL: [Self; 15] = [
        Self::OrganizationAdministrator,
        Self::PipelineEditor,
        Self::PipelineUser,
        Self::ConnectionEditor,
        Self::ConnectionUser,
        Self::JobOperator,
        Self::JobViewer,
        Self::SchedulerOperator,
        Self::TopologyEditor,
        Self::TopologyUser,
        Self::NotificationUser,
        Self::ReportingOperator,
        Self::ProvisioningOperator,
        Self::EngineAdministrator,
        Self::EngineUser,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::OrganizationAdministrator => "Organization Administrator",
            Self::PipelineEditor => "Pipeline Editor",
            Self::PipelineUser => "Pipeline User",
            Self::ConnectionEditor => "Connection Editor",
            Self::ConnectionUser => "Connection User",
            Self::JobOperator => "Job Operator",
            Self::JobViewer => "Job Viewer",
            Self::SchedulerOperator => "Scheduler Operator",
            Self::TopologyEditor => "Topology Editor",
            Self::TopologyUser => "Topology User",
            Self::NotificationUser => "Notification User",
            Self::ReportingOperator => "Reporting Operator",
            Self::ProvisioningOperator => "Provisioning Operator",
            Self::EngineAdministrator => "Engine Administrator",
            Self::EngineUser => "Engine User",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::OrganizationAdministrator => "Manages people and settings, and may do anything to anything.",
            Self::PipelineEditor => "Creates, edits, previews, tests and publishes pipelines.",
            Self::PipelineUser => "Looks at pipelines.",
            Self::ConnectionEditor => "Creates, edits and tests connections.",
            Self::ConnectionUser => "Uses and browses connections, without seeing their values.",
            Self::JobOperator => "Creates and runs jobs, templates and sequences.",
            Self::JobViewer => "Watches jobs, templates, sequences and schedules.",
            Self::SchedulerOperator => "Creates, edits and pauses schedules.",
            Self::TopologyEditor => "Creates, edits and publishes topologies, and sets their data SLAs.",
            Self::TopologyUser => "Watches topologies and their data SLAs.",
            Self::NotificationUser => "Subscribes webhooks and e-mail to events.",
            Self::ReportingOperator => "Defines, generates and reads data delivery reports.",
            Self::ProvisioningOperator => "Adds agents, and starts, scales and stops deployments of engines.",
            Self::EngineAdministrator => "Adds, configures and removes engines.",
            Self::EngineUser => "Looks at engines, and has work run on them.",
        }
    }

    /// The role that goes with a permission on things of this kind. Creating one takes that of writing.
    pub fn needed(subject: Subject, permission: Permission) -> Self {
        match (subject, permission) {
            (Subject::Pipeline, Permission::Read) => Self::PipelineUser,
            (Subject::Pipeline, _) => Self::PipelineEditor,
            (Subject::Connection, Permission::Write) => Self::ConnectionEditor,
            (Subject::Connection, _) => Self::ConnectionUser,
            (Subject::Job | Subject::Template | Subject::Sequence | Subject::Schedule, Permission::Read) => {
                Self::JobViewer
            }
            (Subject::Job | Subject::Template | Subject::Sequence, _) => Self::JobOperator,
            (Subject::Schedule, _) => Self::SchedulerOperator,
            (Subject::Topology | Subject::Sla, Permission::Write) => Self::TopologyEditor,
            (Subject::Topology | Subject::Sla, _) => Self::TopologyUser,
            (Subject::Subscription, _) => Self::NotificationUser,
            (Subject::Report, _) => Self::ReportingOperator,
            (Subject::Agent | Subject::Deployment, _) => Self::ProvisioningOperator,
            (Subject::Engine, Permission::Write) => Self::EngineAdministrator,
            (Subject::Engine, _) => Self::EngineUser,
            // An alert is governed by what it is about.
            (Subject::Alert | Subject::Token | Subject::User | Subject::Group | Subject::Organization, _) => {
                Self::OrganizationAdministrator
            }
        }
    }

    /// These roles, and all that they include.
    pub fn with_included(given: impl IntoIterator<Item = Self>) -> Roles {
        given.into_iter().flat_map(|role| role.included().iter().copied().chain([role])).collect()
    }

    fn included(self) -> &'static [Self] {
        match self {
            Self::OrganizationAdministrator => &Self::ALL,
            Self::PipelineEditor => &[Self::PipelineUser, Self::ConnectionUser, Self::EngineUser],
            Self::ConnectionEditor => &[Self::ConnectionUser, Self::EngineUser],
            Self::JobOperator | Self::SchedulerOperator => {
                &[Self::JobViewer, Self::PipelineUser, Self::ConnectionUser, Self::EngineUser]
            }
            Self::TopologyEditor => &[Self::TopologyUser, Self::JobViewer, Self::EngineUser],
            Self::TopologyUser => &[Self::JobViewer, Self::EngineUser],
            Self::ReportingOperator => &[Self::TopologyUser, Self::JobViewer, Self::EngineUser],
            Self::ProvisioningOperator => &[Self::EngineAdministrator, Self::EngineUser],
            Self::PipelineUser | Self::ConnectionUser | Self::JobViewer | Self::EngineAdministrator => {
                &[Self::EngineUser]
            }
            Self::NotificationUser | Self::EngineUser => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_includes_whatever_its_included_roles_do() {
        for role in Role::ALL {
            let once = Role::with_included([role]);
            assert_eq!(Role::with_included(once.clone()), once, "{role:?}");
        }
    }
}
