//! The Alerts page.

use icondata_lu::{LuBellOff, LuCheck, LuCheckCheck, LuSettings};
use leptos::prelude::*;
use millrace_protocol::{
    AcknowledgeAlerts, AcknowledgedAlerts, AlertEntry, AlertKind, AlertQuery, AlertState, Role, Subject,
};
use serde::Serialize;
use serde_json::json;

use super::{records, settings};
use crate::api::{self, Live, Submission};
use crate::engines::engine_path;
use crate::jobs::job_path;
use crate::kit::*;
use crate::page::{Address, Columns, FilterSelect, Listing, PageHeader, Selection, rows, sortable_table};
use crate::people::only_for;
use crate::schedules::schedule_path;

const COLUMNS: Columns = Columns {
    all: &[("Alert", "", ""), ("About", "", ""), ("State", "", ""), ("Raised", "", ""), ("Actions", "actions", "")],
    usual: "",
};

#[derive(Clone, Copy)]
struct Desk {
    selection: Selection<AlertEntry>,
    submission: Submission,
    /// The alert whose records are being looked at.
    opened: RwSignal<Option<AlertEntry>>,
    live: Live,
    toasts: Toasts,
}

#[component]
pub fn AlertsPage() -> impl IntoView {
    let (address, is_configuring) = (Address::new(), RwSignal::new(false));
    let desk = Desk {
        selection: Selection::new(|alert| &alert.id),
        submission: Submission::default(),
        opened: RwSignal::new(None),
        live: Live::expect(),
        toasts: Toasts::expect(),
    };
    Effect::new(move |_| desk.submission.error.get().map(|error| desk.toasts.error(error)));
    let filters = move || AlertQuery {
        search: address.search(),
        state: AlertState::ALL.into_iter().find(|state| address.get("state") == Some(key(state))),
        kind: AlertKind::ALL.into_iter().find(|kind| address.get("kind") == Some(key(kind))),
        about: address.get("about"),
        ..AlertQuery::default()
    };
    let listing = Listing::filtered(Subject::Alert, address, &["state", "kind", "about"], move |page| {
        api::alerts::list(&AlertQuery { offset: page.offset, limit: page.limit, ..filters() })
    });
    let controls = move || {
        let states = AlertState::ALL.map(|state| (key(&state), state.label().to_owned())).to_vec();
        let kinds = AlertKind::ALL.map(|kind| (key(&kind), kind.label().to_owned())).to_vec();
        view! {
            <FilterSelect address name="state" label="State" any="Any state" options=states />
            <FilterSelect address name="kind" label="Kind" any="Any kind" options=kinds />
        }
        .into_any()
    };
    let empty = || {
        let text = "Alerts come from pipelines' rules, from data SLAs, and from the hub's own watch on engines, jobs and schedules.";
        view! { <EmptyState icon=LuBellOff title="No alerts" text /> }.into_any()
    };
    let list = listing.view_with("Search alerts", controls, empty, move |items| {
        let body = rows(items, |alert| &alert.id, move |alert| desk.row(alert));
        sortable_table("Alerts", &COLUMNS, address, Some(desk.selection.heading(items)), body)
    });
    let has_open =
        move || listing.remote.with(|(page, _)| page.items.iter().any(|alert| alert.can_acknowledge)) == Some(true);
    let acknowledge_all = move || desk.acknowledge(AcknowledgeAlerts::Matching(filters()));
    let acknowledge_chosen = move || {
        desk.acknowledge(AcknowledgeAlerts::Ids(desk.selection.items().into_iter().map(|alert| alert.id).collect()))
    };
    view! {
        <div class="page alerts">
            <PageHeader title="Alerts" text="What rules, data SLAs and the hub itself have noticed, latest first.">
                {only_for(Role::OrganizationAdministrator, move || view! {
                    <Button icon=LuSettings label="Built-in alerts" on_click=move || is_configuring.set(true) />
                })}
                <Show when=has_open><Button icon=LuCheckCheck label="Acknowledge all that match" on_click=acknowledge_all /></Show>
            </PageHeader>
            {desk.selection.bar(move || view! { <Button icon=LuCheck label="Acknowledge" on_click=acknowledge_chosen /> }.into_any())}
            {list}
        </div>
        {move || desk.opened.get().map(|alert| untrack(|| records::dialog(alert, Callback::new(move |()| desk.opened.set(None)))))}
        {move || is_configuring.get().then(|| untrack(|| settings::dialog(Callback::new(move |()| is_configuring.set(false)))))}
    }
    .into_any()
}

impl Desk {
    fn acknowledge(self, which: AcknowledgeAlerts) {
        self.submission.run(
            api::alerts::acknowledge(&which),
            move |AcknowledgedAlerts { acknowledged, not_permitted }| {
                let done = format!("Acknowledged {}.", format::plural(acknowledged as usize, "alert"));
                match not_permitted {
                    0 => self.toasts.success(done),
                    left => {
                        self.toasts.error(format!("{done} Left open: {left}, for which you lack execute permission."))
                    }
                }
                if let AcknowledgeAlerts::Ids(ids) = which {
                    self.selection.release(&ids);
                }
                self.live.refresh(Subject::Alert);
            },
        );
    }

    fn row(self, alert: Memo<AlertEntry>) -> AnyView {
        let AlertEntry { id, kind, about, .. } = alert.get();
        let acknowledge = Callback::new(move |()| self.acknowledge(AcknowledgeAlerts::Ids(vec![id.clone()])));
        let records = matches!(kind, AlertKind::Data | AlertKind::Drift).then(|| {
            view! { <button type="button" class="btn small" on:click=move |_| self.opened.set(Some(alert.get()))>"Records"</button> }
        });
        view! {
            <tr>
                {self.selection.cell(alert, |alert| &alert.title)}
                <td class="prose wide">
                    <strong>{move || alert.get().title}</strong>
                    <div class="alert-text">{move || alert.get().text}</div>
                </td>
                <td class="name"><a href=path(kind, &about.id)>{move || alert.get().about.name}</a><div class="detail">{kind.label()}</div></td>
                {move || facts(alert.get())}
                <td class="actions">
                    {records}
                    <Show when=move || alert.read().can_acknowledge>
                        <button type="button" class="btn small" on:click=move |_| acknowledge.run(())>"Acknowledge"</button>
                    </Show>
                </td>
            </tr>
        }
        .into_any()
    }
}

fn facts(AlertEntry { state, times, raised_at, resolved_at, acknowledged_by, .. }: AlertEntry) -> AnyView {
    let (tone, detail) = match (state, resolved_at) {
        (AlertState::Open, _) => (Tone::Danger, ().into_any()),
        (_, Some(ms)) => (Tone::Success, view! { <RelativeTime ms /> }.into_any()),
        (_, None) => (Tone::Neutral, acknowledged_by.map(|name| format!("by {name}")).into_any()),
    };
    view! {
        <td><StatusPill tone>{state.label()}</StatusPill><div class="detail">{detail}</div></td>
        <td><RelativeTime ms=raised_at /><div class="detail">{(times > 1).then(|| format::plural(times as usize, "time"))}</div></td>
    }
    .into_any()
}

/// Where there is more to learn of it.
fn path(kind: AlertKind, about: &str) -> String {
    match kind {
        AlertKind::Metric | AlertKind::Data | AlertKind::Drift => format!("{}?tab=alerts", job_path(about)),
        AlertKind::StalledJob => job_path(about),
        AlertKind::Sla => format!("/topologies/{about}?tab=slas"),
        AlertKind::SilentEngine | AlertKind::EngineMemory => engine_path(about),
        AlertKind::MissedSchedule => schedule_path(about),
    }
}

fn key(value: &impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}
