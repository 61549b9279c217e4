//! The Settings tab.

use icondata_lu::{LuLayoutTemplate, LuPencil};
use leptos::prelude::*;
use millrace_model::Pipeline;
use millrace_protocol::Job;

use crate::jobs::actions::{Actions, Task};
use crate::jobs::{parameter_value, settings_facts};
use crate::kit::*;
use crate::templates::template_path;

#[component]
pub fn Settings(job: Memo<Job>, document: Memo<Pipeline>, actions: Actions) -> impl IntoView {
    let template = Memo::new(move |_| job.read().template.clone());
    let heading = move || match template.get() {
        Some(id) => view! {
            <p class="muted">"This job follows a template. Edit that, or detach the job from it."</p>
            <a class="btn small" href=template_path(&id)><Icon icon=LuLayoutTemplate />"Open the template"</a>
        }
        .into_any(),
        None => view! {
            <p class="muted">"Changing its parameters, labels, instances or failover restarts an active job."</p>
            <button data-needs="job_operator"
                type="button"
                class="btn small"
                disabled=move || !Task::Edit.suits(&job.read())
                on:click=move |_| actions.ask(Task::Edit, job)
            >
                <Icon icon=LuPencil />
                "Edit"
            </button>
        }
        .into_any(),
    };
    let (settings, own) =
        (Memo::new(move |_| job.read().settings.clone()), Memo::new(move |_| job.read().parameters.clone()));
    let parameter = move |(name, default): (&String, &String)| {
        let own = own.read().get(name).cloned();
        view! {
            <dt class="mono">{name.clone()}</dt>
            <dd class="row">
                {parameter_value(own.as_ref().unwrap_or(default))}
                {own.is_none().then(|| view! { <Badge>"Default"</Badge> })}
            </dd>
        }
    };
    let Job { id, created_at, engine_type, .. } = job.get_untracked();
    view! {
        <div class="card-header">{heading}</div>
        <dl class="definitions">
            {move || settings_facts(&settings.read(), engine_type)}
            {move || document.read().parameters.iter().map(parameter).collect_view()}
            <dt>"Created"</dt>
            <dd>{format::date_time(created_at)}</dd>
            <dt>"Job id"</dt>
            <dd class="mono">{id}</dd>
        </dl>
    }
    .into_any()
}
