//! The links in the sidebar. Each shows only to those who can use its page.

use icondata_lu::{
    LuActivity, LuBell, LuBookOpen, LuBoxes, LuBuilding2, LuCalendarClock, LuFileChartColumn, LuFlaskConical, LuGauge,
    LuHouse, LuLayoutDashboard, LuLayoutTemplate, LuListChecks, LuListOrdered, LuNetwork, LuPlug, LuPuzzle,
    LuScrollText, LuServer, LuTrash2, LuUser, LuUsers, LuWaypoints, LuWebhook, LuWorkflow,
};
use leptos::prelude::*;
use leptos_router::components::A;
use millrace_protocol::{Role, User};

use crate::kit::Icon;
use crate::people::Me;

/// A path, its name, its icon, and the role that it takes. Without one, it is for the system administrator.
type Destination = (&'static str, &'static str, icondata_core::Icon, Option<Role>);

const DESIGNS: Option<Role> = Some(Role::PipelineUser);
const WATCHES: Option<Role> = Some(Role::JobViewer);
const ADMINISTERS: Option<Role> = Some(Role::OrganizationAdministrator);

const SECTIONS: [(&str, &[Destination]); 4] = [
    (
        "Build",
        &[
            ("/pipelines", "Pipelines", LuWorkflow, DESIGNS),
            ("/fragments", "Pipeline Fragments", LuPuzzle, DESIGNS),
            ("/connections", "Connections", LuPlug, Some(Role::ConnectionUser)),
            ("/samples", "Sample Pipelines", LuBookOpen, DESIGNS),
            ("/draft-runs", "Draft Runs", LuFlaskConical, DESIGNS),
            ("/trash", "Trash", LuTrash2, Some(Role::PipelineEditor)),
        ],
    ),
    (
        "Run",
        &[
            ("/jobs", "Jobs", LuActivity, WATCHES),
            ("/templates", "Job Templates", LuLayoutTemplate, WATCHES),
            ("/schedules", "Schedules", LuCalendarClock, WATCHES),
            ("/sequences", "Sequences", LuListChecks, WATCHES),
            ("/queue", "Queue", LuListOrdered, WATCHES),
        ],
    ),
    (
        "Monitor",
        &[
            ("/topologies", "Topologies", LuWaypoints, Some(Role::TopologyUser)),
            ("/alerts", "Alerts", LuBell, Some(Role::EngineUser)),
            ("/subscriptions", "Subscriptions", LuWebhook, Some(Role::NotificationUser)),
            ("/reports", "Reports", LuFileChartColumn, Some(Role::ReportingOperator)),
        ],
    ),
    (
        "Manage",
        &[
            ("/engines", "Engines", LuServer, Some(Role::EngineUser)),
            ("/deployments", "Deployments", LuBoxes, Some(Role::ProvisioningOperator)),
            ("/users", "Users", LuUser, ADMINISTERS),
            ("/groups", "Groups", LuUsers, ADMINISTERS),
            ("/audit", "Audit", LuScrollText, ADMINISTERS),
            ("/organization", "My Organization", LuBuilding2, ADMINISTERS),
            ("/organizations", "Organizations", LuNetwork, None),
            ("/system", "System", LuGauge, None),
        ],
    ),
];

pub fn navigation(me: Me) -> AnyView {
    if crate::local::is_local() {
        return view! { <nav aria-label="Main"><div>{link("/", "Home", LuHouse)}</div></nav> }.into_any();
    }
    let sections = move || me.0.with(|user| SECTIONS.map(|(name, destinations)| section(name, destinations, user)));
    view! { <nav aria-label="Main"><div>{link("/", "Dashboard", LuLayoutDashboard)}</div>{sections}</nav> }.into_any()
}

fn section(name: &'static str, destinations: &[Destination], user: &User) -> Option<AnyView> {
    let is_open = |role: Option<Role>| role.map_or(user.is_system_administrator, |role| user.roles.contains(&role));
    let open = destinations.iter().filter(|(.., role)| is_open(*role));
    let links: Vec<_> = open.map(|&(href, label, icon, _)| link(href, label, icon)).collect();
    (!links.is_empty()).then(|| {
        view! { <div role="group" aria-label=name><p class="nav-label" aria-hidden="true">{name}</p>{links}</div> }
            .into_any()
    })
}

fn link(href: &'static str, label: &'static str, icon: icondata_core::Icon) -> AnyView {
    view! { <A href exact={href == "/"} attr:title=label><Icon icon /><span class="nav-label">{label}</span></A> }
        .into_any()
}
