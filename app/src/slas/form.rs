//! Creating and editing a data SLA.

use leptos::prelude::*;
use millrace_protocol::{Named, NewSla, Objective, Sla, SlaMeasure, Subject};

use crate::api::{self, Live, Submission};
use crate::kit::*;

/// In seconds, smallest first.
const UNITS: [(u32, &str); 4] = [(1, "seconds"), (60, "minutes"), (3600, "hours"), (86_400, "days")];
const FIRST: Objective =
    Objective { measure: SlaMeasure::LeastThroughput, limit: None, window_seconds: 300, only_while_active: false };

pub fn dialog(topology: String, edited: Option<Sla>, mut offered: Vec<Named>, on_close: Callback<()>) -> AnyView {
    let (submission, live, id) = (Submission::default(), Live::expect(), edited.as_ref().map(|sla| sla.id.clone()));
    let (title, action) = if id.is_some() { ("Edit the SLA", "Save") } else { ("New SLA", "Create") };
    for watched in edited.iter().flat_map(|sla| &sla.jobs) {
        if offered.iter().all(|job| job.id != watched.job.id) {
            offered.push(watched.job.clone());
        }
    }
    let NewSla { label, jobs, objective, alert_text, disabled } = edited.map_or_else(
        || NewSla {
            label: String::new(),
            jobs: Vec::new(),
            objective: FIRST,
            alert_text: String::new(),
            disabled: false,
        },
        Sla::unchanged,
    );
    let unit =
        UNITS.into_iter().rev().map(|(unit, _)| unit).find(|unit| objective.window_seconds % unit == 0).unwrap_or(1);
    let [label, alert_text, measure_name, limit, length, unit] = [
        label,
        alert_text,
        objective.measure.label().to_owned(),
        objective.limit.map(|limit| limit.to_string()).unwrap_or_default(),
        (objective.window_seconds / unit).to_string(),
        unit.to_string(),
    ]
    .map(RwSignal::new);
    let (jobs, only_while_active) = (RwSignal::new(jobs), RwSignal::new(objective.only_while_active));
    let measure = Memo::new(move |_| {
        SlaMeasure::ALL.into_iter().find(|measure| measure.label() == *measure_name.read()).unwrap_or(FIRST.measure)
    });
    let save = move || {
        let [length, unit] = [length, unit].map(|field| field.read().parse::<u32>().unwrap_or(u32::MAX));
        let objective = Objective {
            measure: measure.get(),
            limit: limit.read().trim().parse().ok().filter(|_| measure.get() != SlaMeasure::Freshness),
            window_seconds: length.saturating_mul(unit),
            only_while_active: only_while_active.get(),
        };
        let new = NewSla { label: label.get(), jobs: jobs.get(), objective, alert_text: alert_text.get(), disabled };
        let call = id.as_ref().map_or_else(|| api::slas::create(&topology, &new), |id| api::slas::edit(id, &new));
        submission.run(call, move |_| {
            live.refresh(Subject::Sla);
            on_close.run(());
        });
    };
    let [label_error, limit_error, window_error] =
        ["label", "limit", "window_seconds"].map(|field| submission.field_error(field));
    let limit_field = move || {
        let label =
            if measure.get().is_error_rate() { "Percent of the records read" } else { "Records written a second" };
        (measure.get() != SlaMeasure::Freshness)
            .then(|| view! { <TextField label value=limit required=true error=limit_error /> })
    };
    let meaning = move || match measure.get() {
        SlaMeasure::Freshness => "It is breached when a job writes no record for this long.",
        _ => "The value is the mean over this long, and is judged once that much time has passed.",
    };
    let measures = SlaMeasure::ALL.map(|measure| (measure.label().to_owned(), measure.label().to_owned())).to_vec();
    let units = UNITS.map(|(unit, name)| (unit.to_string(), name.to_owned())).to_vec();
    view! {
        <Dialog title on_close on_submit=save>
            <TextField label="Label" value=label required=true error=label_error />
            <div class="field-columns"><SelectField label="Expect" value=measure_name options=measures />{limit_field}</div>
            <div class="field">
                <div class="field-columns">
                    <NumberField label="Window" value=length range=(1, i32::MAX.into()) error=window_error />
                    <SelectField label="Unit" value=unit options=units />
                </div>
                <p class="field-note">{meaning}</p>
            </div>
            <fieldset class="field sla-choices">
                <legend>"Jobs, each judged by itself"</legend>
                {offered.is_empty().then(|| view! { <p class="muted">"The map has no jobs yet."</p> })}
                {offered.into_iter().map(|job| tick(job, jobs)).collect_view()}
            </fieldset>
            <div class="field">
                <label class="tick"><input type="checkbox" bind:checked=only_while_active />"Leave a job out while it is stopped"</label>
            </div>
            <TextField label="Alert text" value=alert_text hint="Optional. What was measured is added to it." />
            <ErrorBanner message=submission.message() />
            <DialogActions on_cancel=on_close><SubmitButton busy=submission.busy>{action}</SubmitButton></DialogActions>
        </Dialog>
    }
    .into_any()
}

fn tick(Named { id, name }: Named, chosen: RwSignal<Vec<String>>) -> AnyView {
    let is_chosen = chosen.read_untracked().contains(&id);
    let set = move |event| {
        let mut chosen = chosen.write();
        chosen.retain(|other| *other != id);
        chosen.extend(event_target_checked(&event).then(|| id.clone()));
    };
    view! { <label class="tick"><input type="checkbox" checked=is_chosen on:change=set />{name}</label> }.into_any()
}
