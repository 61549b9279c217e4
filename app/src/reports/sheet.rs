//! A stored report, as it is shown and printed.

use leptos::prelude::*;
use millrace_protocol::{DeliveryReport, RecordCounts, ReportHeading};

use super::signed;
use crate::charts::{Clock, fixed_charts};
use crate::kit::*;
use crate::page::table;

type Columns = [(&'static str, &'static str); 5];

const fn columns(first: &'static str) -> Columns {
    [(first, ""), ("Share of output", "report-share"), ("Input", "number"), ("Output", "number"), ("Error", "number")]
}

static BY_JOB: Columns = columns("Job");
static BY_DESTINATION: Columns = columns("Destination");

pub fn sheet(DeliveryReport { heading, jobs, destinations, history, .. }: DeliveryReport, actions: AnyView) -> AnyView {
    let caveats = heading.caveats();
    let ReportHeading { definition, number, scope, target, period, time_zone, records, mail_problem, .. } = heading;
    let fallback = || (Clock::default(), "this browser".to_owned());
    let (clock, own_zone) = Clock::of(&time_zone).map_or_else(fallback, |clock| (clock, time_zone.clone()));
    let (generated, person) = (clock.date_time(heading.generated_at), heading.generated_for.name);
    let about = format!("“{}”, on the {} “{}”", definition.name, scope.subject().noun(), target.name);
    let note = |tone, text: String| view! { <Banner tone><p>{text}</p></Banner> }.into_any();
    let notes = caveats.into_iter().map(|text| note(Tone::Neutral, text));
    let notes: Vec<_> =
        notes.chain(mail_problem.map(|why| note(Tone::Warning, format!("It was not mailed. {why}")))).collect();
    let figure = |(label, count): (&'static str, i64)| view! { <div><dt>{label}</dt><dd>{signed(count)}</dd></div> };
    let figures = ["Input records", "Output records", "Error records"].into_iter().zip(records.to_array()).map(figure);
    let steps =
        format!("Records in each step of {}. Charts go by the clocks of {own_zone}.", format::age(history.step));
    let jobs = jobs.into_iter().map(|it| row(it.job.name, String::new(), it.records, records.output)).collect();
    let destinations = destinations
        .into_iter()
        .map(|it| row(it.name, format!("{}, from {}", it.location, it.jobs.join(", ")), it.records, records.output));
    view! {
        <article class="card report-sheet" aria-label="Report">
            <header class="card-header">
                <div>
                    <h2>{format!("Report {number}: {period} ({time_zone})")}</h2>
                    <p class="facts"><span>{about}</span><span>{format!("Generated {generated} ({own_zone}) for {person}")}</span></p>
                </div>
                {actions}
            </header>
            {notes}
            <dl class="report-figures">{figures.collect_view()}</dl>
            {fixed_charts(history, &clock)}
            <p class="detail report-steps">{steps}</p>
            {breakdown("By job", &BY_JOB, jobs, "It has no jobs.")}
            {breakdown("By destination", &BY_DESTINATION, destinations.collect(), "Nothing reached a destination.")}
        </article>
    }
    .into_any()
}

pub fn count_cells(records: RecordCounts) -> AnyView {
    records.to_array().map(|count| view! { <td class="number">{signed(count)}</td> }).into_any()
}

fn breakdown(title: &'static str, columns: &'static Columns, rows: Vec<AnyView>, if_none: &'static str) -> AnyView {
    let content = match rows.is_empty() {
        true => view! { <p class="none-yet muted">{if_none}</p> }.into_any(),
        false => table(title, columns, rows.into_any()),
    };
    view! { <section class="report-breakdown"><h2>{title}</h2>{content}</section> }.into_any()
}

fn row(name: String, detail: String, records: RecordCounts, all_output: i64) -> AnyView {
    let share = (100.0 * records.output as f64 / all_output.max(1) as f64).clamp(0.0, 100.0);
    view! {
        <tr>
            <td class="prose"><strong>{name}</strong><div class="detail">{detail}</div></td>
            <td class="report-share"><span class="report-bar" style=format!("--share: {share:.1}%")></span>{format!("{share:.0}%")}</td>
            {count_cells(records)}
        </tr>
    }
    .into_any()
}
