//! Creating and editing a definition.

use leptos::prelude::*;
use millrace_protocol::{
    MAX_REPORT_DAYS, MAX_REPORT_HOURS, Named, NewReportDefinition, ReportDefinition, ReportPeriod, ReportScope, Subject,
};

use super::{addresses, report_path};
use crate::api::{self, Live, Submission};
use crate::kit::*;
use crate::page::use_go;
use crate::schedules::{choice, target_field, zone_field, zone_of};

const SCOPES: [(ReportScope, &str); 2] = [(ReportScope::Job, "A job"), (ReportScope::Topology, "A topology")];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Hours,
    Days,
    Today,
    Yesterday,
    Week,
    Month,
    Fixed,
}

const KINDS: [(Kind, &str); 7] = [
    (Kind::Today, "Today"),
    (Kind::Yesterday, "Yesterday"),
    (Kind::Week, "Last week, Monday to Sunday"),
    (Kind::Month, "Last month"),
    (Kind::Hours, "The last hours"),
    (Kind::Days, "The last whole days"),
    (Kind::Fixed, "A fixed range"),
];

#[component]
pub fn DefinitionDialog(edited: Option<ReportDefinition>, on_close: Callback<()>) -> impl IntoView {
    let (live, go, submission) = (Live::expect(), use_go(), Submission::default());
    let (title, verb) = if edited.is_some() { ("Edit definition", "Save") } else { ("New report", "Create") };
    let (id, time_zone) = edited.as_ref().map(|edited| (edited.id.clone(), edited.time_zone.clone())).unzip();
    let (name, first_scope, target, period, recipients) = match edited {
        Some(it) => (it.name, it.scope, it.target, it.period, it.recipients.join(", ")),
        None => (String::new(), ReportScope::Job, None, ReportPeriod::Today, String::new()),
    };
    let ([name, recipients], time_zone) = ([name, recipients].map(RwSignal::new), zone_of(time_zone));
    let (scope, scope_field) = choice("About", &SCOPES, first_scope);
    let [job, topology] = SCOPES.map(|(scope, _)| RwSignal::new(target.clone().filter(|_| scope == first_scope)));
    let chosen = move || if scope.get() == ReportScope::Job { job } else { topology };
    let zone_field = zone_field(time_zone, id.is_none(), submission.field_error("time_zone"));
    let (period, period_fields) = period_fields(period, zone_field, submission);
    let submit = move || {
        let Some(Named { id: target, .. }) = chosen().get() else { return };
        let (name, time_zone, recipients) = (name.get(), time_zone.get(), addresses(&recipients.read()));
        let new = NewReportDefinition { name, scope: scope.get(), target, period: period.get(), time_zone, recipients };
        let is_new = id.is_none();
        submission.run(api::reports::save(id.as_deref(), &new), move |saved| match is_new {
            true => go.run(report_path(&saved.id)),
            false => {
                live.refresh(Subject::Report);
                on_close.run(());
            }
        });
    };
    view! {
        <Dialog title description="What to count, and over what period." wide=true on_close on_submit=submit>
            <div class="field-columns">
                <TextField label="Name" value=name required=true error=submission.field_error("name") />
                {scope_field}
            </div>
            {move || target_field(scope.get().subject(), chosen())}
            {period_fields}
            <TextField
                label="Recipients"
                value=recipients
                placeholder="None"
                hint="Addresses, with commas between. Each report that a schedule generates is mailed to them."
                error=submission.field_error("recipients")
            />
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy disabled=Signal::derive(move || chosen().read().is_none())>{verb}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

fn period_fields(first: ReportPeriod, zone_field: AnyView, submission: Submission) -> (Signal<ReportPeriod>, AnyView) {
    let [hours, days, from, to] = ["24", "7", "", ""].map(|text| RwSignal::new(text.to_owned()));
    let filled = |kind, values: &[(RwSignal<String>, String)]| {
        values.iter().for_each(|(field, value)| field.set(value.clone()));
        kind
    };
    // The input shows nothing for a date without a time.
    let timed = |text: String| if text.len() == "2030-01-31".len() { text + "T00:00" } else { text };
    let first = match first {
        ReportPeriod::LastHours { count } => filled(Kind::Hours, &[(hours, count.to_string())]),
        ReportPeriod::LastDays { count } => filled(Kind::Days, &[(days, count.to_string())]),
        ReportPeriod::Today => Kind::Today,
        ReportPeriod::Yesterday => Kind::Yesterday,
        ReportPeriod::LastWeek => Kind::Week,
        ReportPeriod::LastMonth => Kind::Month,
        ReportPeriod::Fixed { from: start, to: end } => filled(Kind::Fixed, &[(from, timed(start)), (to, timed(end))]),
    };
    let (kind, kind_field) = choice("Period", &KINDS, first);
    // The browser has checked that it is whole, but lets it be written as 1e2.
    let number = |field: RwSignal<String>| field.read().parse::<f64>().unwrap_or_default() as u32;
    let period = move || match kind.get() {
        Kind::Hours => ReportPeriod::LastHours { count: number(hours) },
        Kind::Days => ReportPeriod::LastDays { count: number(days) },
        Kind::Today => ReportPeriod::Today,
        Kind::Yesterday => ReportPeriod::Yesterday,
        Kind::Week => ReportPeriod::LastWeek,
        Kind::Month => ReportPeriod::LastMonth,
        Kind::Fixed => ReportPeriod::Fixed { from: from.get(), to: to.get() },
    };
    let counted =
        |label, value, most: u32, hint| view! { <NumberField label value range=(1, most.into()) hint /> }.into_any();
    let edge = move |label: &'static str, value, field, hint: &'static str| {
        view! { <TextField label kind="datetime-local" value required=true hint error=submission.field_error(field) /> }
    };
    let details = move || match kind.get() {
        Kind::Hours => counted("Hours", hours, MAX_REPORT_HOURS, "They end on a quarter hour."),
        Kind::Days => counted("Days", days, MAX_REPORT_DAYS, "The last of them is yesterday."),
        Kind::Fixed => view! {
            <div class="field-columns">
                {edge("From", from, "period.from", "On a quarter hour.")}
                {edge("Until", to, "period.to", "The first moment that is left out.")}
            </div>
        }
        .into_any(),
        _ => ().into_any(),
    };
    (Signal::derive(period), view! { <div class="field-columns">{kind_field}{zone_field}</div>{details} }.into_any())
}
