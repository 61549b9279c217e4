//! One definition's page: one of its stored reports, the list of them all, its schedules and its mail.

use icondata_lu::{LuChevronRight, LuCompass, LuFileChartColumn};
use leptos::prelude::*;
use leptos_router::hooks::use_params_map;
use millrace_protocol::{Named, Page, ReportDefinition, ReportHeading, ScheduleAction, Subject};

use super::controls::{Controls, dialogs, target_link};
use super::sheet::{count_cells, sheet};
use super::toolbar::toolbar;
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::{Address, Window, loaded, table};
use crate::schedules::SchedulesOf;
use crate::subscriptions::Deliveries;

const COLUMNS: &[(&str, &str)] = &[
    ("Report", ""),
    ("Period", ""),
    ("Input", "number"),
    ("Output", "number"),
    ("Error", "number"),
    ("Generated", ""),
];

#[component]
pub fn ReportPage() -> impl IntoView {
    let params = use_params_map();
    let id = Memo::new(move |_| params.read().get("id"));
    move || id.get().map(|id| untrack(|| load(id)))
}

fn load(id: String) -> AnyView {
    let live = Live::expect();
    let definition = Remote::new(move || {
        live.track(Subject::Report);
        api::reports::get(&id)
    });
    let missing = Memo::new(move |_| definition.error.read().as_ref().is_some_and(|error| error.status() == Some(404)));
    let content = move || match missing.get() {
        true => view! {
            <EmptyState icon=LuCompass title="Report not found" text="It may have been deleted.">
                <a class="btn primary" href="/reports">"Go to reports"</a>
            </EmptyState>
        }
        .into_any(),
        false => loaded(definition, details),
    };
    view! { <div class="page report-page">{content}</div> }.into_any()
}

fn details(definition: Memo<ReportDefinition>) -> AnyView {
    let (live, address, window, task) = (Live::expect(), Address::new(), Window::default(), RwSignal::new(None));
    let ReportDefinition { id, name, .. } = definition.get();
    Effect::new(move || set_title(&definition.read().name));
    let own_id = move || definition.read_untracked().id.clone();
    let headings = Remote::new(move || {
        live.track(Subject::Report);
        api::reports::headings(&own_id(), window.size())
    });
    let shown = Memo::new(move |_| {
        let latest = || headings.with(|page| Some(page.items.first()?.number))?;
        address.get("number").and_then(|number| number.parse().ok()).or_else(latest)
    });
    let report = move |number| {
        let report = Remote::new(move || api::reports::stored(&own_id(), number));
        loaded(report, move |report| {
            let report = report.get();
            let actions = toolbar(&report.heading, definition);
            sheet(report, actions)
        })
    };
    let facts = move || {
        let definition = definition.get();
        let period = format!("{} ({})", definition.period, definition.time_zone);
        let recipients =
            (!definition.recipients.is_empty()).then(|| format!("To {}", definition.recipients.join(", ")));
        view! { <span>{target_link(definition)}</span><span>{period}</span>{recipients.map(|to| view! { <span>{to}</span> })} }
    };
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/reports">"Reports"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{move || definition.read().name.clone()}</h1>
                </div>
                <p class="facts">{facts}</p>
            </div>
            <div class="row"><Controls definition task /></div>
        </header>
        {move || shown.get().map(|number| untrack(|| report(number)))}
        <section class="card stored-reports">
            {loaded(headings, move |page| (move || stored_list(page.get(), shown)).into_any())}
            {window.more(Signal::derive(move || headings.with(|page| page.total).unwrap_or(0)))}
        </section>
        <section class="card">
            <SchedulesOf target=Named { id: id.clone(), name } start=ScheduleAction::GenerateReport />
        </section>
        <Deliveries about=id />
        {dialogs(task)}
    }
    .into_any()
}

fn stored_list(page: Page<ReportHeading>, shown: Memo<Option<i64>>) -> AnyView {
    if page.items.is_empty() {
        let text = "Generate one now, or add a schedule. You see others’ reports if you may read all their jobs.";
        return view! { <EmptyState icon=LuFileChartColumn title="No stored reports" text /> }.into_any();
    }
    let row = move |heading: ReportHeading| {
        let (path, number) = (heading.path(), heading.number);
        let to_top =
            |_| _ = document().query_selector(".page-header").ok().flatten().inspect(|top| top.scroll_into_view());
        let by = heading.schedule.map_or(heading.generated_for.name, |name| format!("the schedule “{name}”"));
        let partial = heading.is_partial.then(|| view! { " " <Badge>"Partial"</Badge> });
        let unmailed = heading.mail_problem.map(|_| view! { " " <Badge tone=Tone::Warning>"Not mailed"</Badge> });
        view! {
            <tr aria-current=move || (shown.get() == Some(number)).then_some("true")>
                <td><a class="row-link" href=path on:click=to_top>{format!("Report {number}")}</a></td>
                <td>{heading.period}{partial}{unmailed}</td>
                {count_cells(heading.records)}
                <td class="prose muted"><RelativeTime ms=heading.generated_at />{format!(", by {by}")}</td>
            </tr>
        }
        .into_any()
    };
    let rows = page.items.into_iter().map(row).collect_view().into_any();
    view! { <div class="card-header"><h2>"Stored reports"</h2></div>{table("Stored reports", COLUMNS, rows)} }
        .into_any()
}
