//! The home page: what needs attention, and then how the fleet stands. Its looks are in `style/overview.css`.

mod attention;
mod first_run;
mod fleet;
mod red_jobs;

use leptos::prelude::*;
use millrace_protocol::{Dashboard, JobTally, Role, Subject};

use crate::api::{self, Live, Remote};
use crate::jobs::Actions;
use crate::page::{PageHeader, loaded};
use crate::people::only_for;

#[component]
pub fn DashboardPage() -> impl IntoView {
    let dashboard = Remote::new(api::dashboard);
    let subjects = &[Subject::Job, Subject::Engine, Subject::Schedule, Subject::Sequence, Subject::Alert];
    // No event says that an engine has reached its limit of CPU or memory.
    dashboard.poll_while(Live::expect().staleness(subjects, 5_000));
    let actions = Actions::new(Callback::new(drop));
    let content = loaded(dashboard, move |dashboard: Memo<Dashboard>| {
        let is_new = Memo::new(move |_| dashboard.read().jobs == JobTally::default());
        let steps = move || is_new.get().then(|| untrack(|| first_run::steps(dashboard)));
        let welcome = only_for(Role::OrganizationAdministrator, move || steps);
        (attention::panel(dashboard, is_new, actions), welcome, fleet::panels(dashboard)).into_any()
    });
    view! {
        <div class="page dashboard">
            <PageHeader title="Dashboard" text="What needs attention, and how everything else stands." />
            {content}
        </div>
        {actions.dialog()}
    }
    .into_any()
}
