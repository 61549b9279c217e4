//! The views of the browser application: a folder for each feature, on a shared kit and one API client.

mod account;
mod alerts;
mod api;
mod canvas;
mod charts;
mod connections;
mod dashboard;
mod designer;
mod engines;
mod jobs;
mod kit;
mod local;
mod logs;
mod organization;
mod page;
mod people;
mod pipelines;
mod provisioning;
mod reports;
mod schedules;
mod sequences;
mod shell;
mod slas;
mod subscriptions;
mod templates;
mod topologies;

use leptos::prelude::*;
use leptos_router::components::{ParentRoute, Route, Router, Routes};
use leptos_router::{NavigateOptions, path};

#[component]
pub fn App() -> impl IntoView {
    kit::provide_clock();
    provide_context(kit::Toasts::default());
    view! {
        <Router>{if local::is_local() { local::routes() } else { hub_routes() }}</Router>
        <kit::ToastRegion />
    }
}

fn hub_routes() -> AnyView {
    view! {
        <Routes fallback=shell::NotFoundPage>
            <Route path=path!("/setup") view=account::SetupPage />
            <Route path=path!("/sign-in") view=account::SignInPage />
            <Route path=path!("/sign-in/return") view=account::SsoReturnPage />
            <Route path=path!("/password") view=account::PasswordPage />
            <ParentRoute path=path!("") view=shell::Shell>
                <Route path=path!("") view=dashboard::DashboardPage />
                <Route path=path!("/pipelines") view=pipelines::PipelinesPage />
                <Route path=path!("/pipelines/:id") view=designer::DesignerPage />
                <Route path=path!("/fragments") view=pipelines::FragmentsPage />
                <Route path=path!("/fragments/:id") view=designer::DesignerPage />
                <Route path=path!("/connections") view=connections::ConnectionsPage />
                <Route path=path!("/connections/:id") view=connections::ConnectionPage />
                <Route path=path!("/samples") view=pipelines::SamplesPage />
                <Route path=path!("/trash") view=pipelines::TrashPage />
                <Route path=path!("/draft-runs") view=jobs::DraftRunsPage />
                <Route path=path!("/jobs") view=jobs::JobsPage />
                <Route path=path!("/jobs/:id") view=jobs::JobPage />
                <Route path=path!("/templates") view=templates::TemplatesPage />
                <Route path=path!("/templates/:id") view=templates::TemplatePage />
                <Route path=path!("/queue") view=jobs::QueuePage />
                <Route path=path!("/schedules") view=schedules::SchedulesPage />
                <Route path=path!("/sequences") view=sequences::SequencesPage />
                <Route path=path!("/sequences/:id") view=sequences::SequencePage />
                <Route path=path!("/topologies") view=topologies::TopologiesPage />
                <Route path=path!("/topologies/:id") view=topologies::TopologyPage />
                <Route path=path!("/alerts") view=alerts::AlertsPage />
                <Route path=path!("/subscriptions") view=subscriptions::SubscriptionsPage />
                <Route path=path!("/subscriptions/:id") view=subscriptions::SubscriptionPage />
                <Route path=path!("/reports") view=reports::ReportsPage />
                <Route path=path!("/reports/:id") view=reports::ReportPage />
                <Route path=path!("/deployments") view=provisioning::DeploymentsPage />
                <Route path=path!("/deployments/:id") view=provisioning::DeploymentPage />
                <Route path=path!("/engines") view=engines::EnginesPage />
                <Route path=path!("/engines/:id") view=engines::EnginePage />
                <Route path=path!("/organization") view=organization::OrganizationPage />
                <Route path=path!("/organizations") view=organization::OrganizationsPage />
                <Route path=path!("/audit") view=organization::AuditPage />
                <Route path=path!("/users") view=people::UsersPage />
                <Route path=path!("/groups") view=people::GroupsPage />
                <Route path=path!("/sessions") view=account::SessionsPage />
                <Route path=path!("/system") view=charts::SystemPage />
                <Route path=path!("/tokens") view=account::TokensPage />
            </ParentRoute>
        </Routes>
    }
    .into_any()
}

/// Navigation that leaves no step in the history for Back to return to.
fn replacing() -> NavigateOptions {
    NavigateOptions { replace: true, ..NavigateOptions::default() }
}
