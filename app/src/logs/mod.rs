//! The logs of jobs and engines. Their looks are in `style/logs.css`.

mod lines;
mod viewer;

use futures_util::future::try_join;
use leptos::prelude::*;
use millrace_protocol::{LogQuery, Named};

use self::lines::Lines;
use self::viewer::{Narrowing, viewer};
use crate::api::{self, Remote};
use crate::page::{chosen, filter_select};

/// `stages` has the id and title of each.
#[component]
pub fn JobLogs(job: String, stages: Signal<Vec<Named>>) -> impl IntoView {
    let [stage, instance, run] = [(); 3].map(|()| RwSignal::new(String::new()));
    let (narrowing, job) = (Narrowing::new(), StoredValue::new(job));
    let query = Memo::new(move |_| LogQuery {
        stage: chosen(stage),
        instance: instance.read().parse().ok(),
        run: chosen(run),
        ..narrowing.query()
    });
    let lines = Lines::new("jobs", job.get_value(), query);

    // A run that has begun since is first heard of in the log.
    let latest_run = Memo::new(move |_| lines.shown.read().last().and_then(|line| line.run.clone()));
    let known = Remote::new(move || {
        latest_run.track();
        try_join(api::jobs::get(&job.read_value()), api::jobs::runs(&job.read_value()))
    });
    let instance_count = Memo::new(move |_| known.with(|(job, _)| job.settings.instance_count).unwrap_or(1));
    let stage_options = Signal::derive(move || stages.get().into_iter().map(|stage| (stage.id, stage.name)).collect());
    let instance_options = Signal::derive(move || {
        (1..=instance_count.get()).map(|at| (at.to_string(), format!("Instance {at}"))).collect()
    });
    let run_options = Signal::derive(move || {
        let options =
            known.with(|(_, runs)| runs.iter().map(|run| (run.id.clone(), format!("Run {}", run.number))).collect());
        options.unwrap_or_default()
    });
    let has_instances = Memo::new(move |_| instance_count.get() > 1);
    let filters = (
        filter_select(stage, "Stage", "All stages", stage_options),
        move || has_instances.get().then(|| filter_select(instance, "Instance", "All instances", instance_options)),
        filter_select(run, "Run", "All runs", run_options),
    );
    viewer(lines, narrowing, filters.into_any(), stages, has_instances.into())
}

/// The lines of one run, narrowed to `stage` unless that is blank.
pub fn run_log(job: String, run: String, stages: Signal<Vec<Named>>, stage: RwSignal<String>) -> AnyView {
    let narrowing = Narrowing::new();
    let query = Memo::new(move |_| LogQuery { stage: chosen(stage), run: Some(run.clone()), ..narrowing.query() });
    viewer(Lines::new("jobs", job, query), narrowing, ().into_any(), stages, Signal::default())
}

#[component]
pub fn EngineLogs(engine: String) -> impl IntoView {
    let narrowing = Narrowing::new();
    let lines = Lines::new("engines", engine, Memo::new(move |_| narrowing.query()));
    viewer(lines, narrowing, ().into_any(), Signal::default(), Signal::default())
}
