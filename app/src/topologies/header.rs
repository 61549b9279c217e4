//! The top of a topology's page: which map this is, what can be done with it, and whether it is still true.

use icondata_lu::{LuChevronRight, LuEllipsis, LuPencil, LuPlay, LuSquare, LuTrash2, LuUndo2, LuUpload};
use leptos::prelude::*;
use millrace_protocol::{JobAction, MapEdit, Topology};

use super::sheet::{Sheet, Task};
use super::topology_path;
use crate::kit::*;
use crate::people::Sharer;

const MISMATCHES_SHOWN: usize = 5;

/// What decides which buttons there are.
#[derive(Clone, Copy, PartialEq)]
struct Standing {
    shown: Option<i64>,
    latest: Option<i64>,
    has_draft: bool,
    may_write: bool,
    may_execute: bool,
}

impl Standing {
    fn of(Topology { summary, version, may_write, may_execute, .. }: &Topology) -> Self {
        let (latest, has_draft) = (summary.latest, summary.has_draft);
        Self { shown: *version, latest, has_draft, may_write: *may_write, may_execute: *may_execute }
    }

    /// The number of the version that is shown, if there is a later one.
    fn past(self) -> Option<i64> {
        self.shown.filter(|_| self.shown != self.latest)
    }
}

#[component]
pub fn Header(sheet: Sheet) -> impl IntoView {
    let topology = sheet.topology;
    let standing = Memo::new(move |_| Standing::of(&topology.read()));
    let name = Memo::new(move |_| topology.read().summary.name.clone());
    Effect::new(move || set_title(&name.read()));
    let pill = move || match standing.get().shown {
        Some(number) => view! { <Badge>"Version " {number}</Badge> }.into_any(),
        None => view! { <Badge tone=Tone::Warning>"Draft"</Badge> }.into_any(),
    };
    let facts = move || {
        let Standing { shown, latest, has_draft, .. } = standing.get();
        let path = topology_path(&sheet.id());
        let other = match (shown, latest) {
            (Some(_), _) if has_draft => Some((format!("{path}?version=draft"), "See the draft".to_owned())),
            (None, Some(number)) => Some((path, format!("See version {number}"))),
            _ => None,
        };
        other.map(|(path, text)| view! { <span><a href=path>{text}</a></span> })
    };
    let description = move || Some(topology.read().summary.description.clone()).filter(|text| !text.is_empty());
    view! {
        <header class="page-header">
            <div>
                <div class="title-line">
                    <a class="crumb" href="/topologies">"Topologies"</a>
                    <Icon icon=LuChevronRight />
                    <h1 class="truncate">{name}</h1>
                    <span role="status" aria-label="Version">{pill}</span>
                </div>
                <p class="facts">
                    {move || description().map(|text| view! { <span>{text}</span> })}
                    <span>"Changed by " {move || topology.read().summary.updated_by.clone()}</span>
                    {facts}
                </p>
            </div>
            <div class="row">{move || buttons(sheet, standing.get())}{menu(sheet, standing)}</div>
        </header>
        {move || notice(sheet, standing.get())}
    }
    .into_any()
}

fn buttons(sheet: Sheet, standing: Standing) -> AnyView {
    let Standing { shown, latest, has_draft, may_write, may_execute } = standing;
    let is_draft = may_write && shown.is_none() && has_draft;
    let offered = [
        (may_execute, LuPlay, "Start all", Some(Task::Act(JobAction::Start))),
        (may_execute, LuSquare, "Stop all", Some(Task::Act(JobAction::Stop))),
        (may_write && shown.is_some() && shown == latest, LuPencil, "Edit", None),
        (is_draft && latest.is_some(), LuUndo2, "Discard draft", Some(Task::Discard)),
        (is_draft, LuUpload, "Publish", Some(Task::Publish)),
    ];
    let button = |(_, icon, label, task): (_, _, _, Option<Task>)| {
        let primary = matches!(task, Some(Task::Publish));
        let on_click = move || if task.is_some() { sheet.task.set(task.clone()) } else { sheet.open_draft() };
        view! { <Button icon label primary on_click /> }
    };
    offered.into_iter().filter(|(is_offered, ..)| *is_offered).map(button).collect_view().into_any()
}

fn menu(sheet: Sheet, standing: Memo<Standing>) -> AnyView {
    let disabled = Signal::derive(move || !standing.get().may_write);
    view! {
        <Menu label="Topology actions" class="btn icon-only" trigger=|| view! { <Icon icon=LuEllipsis /> }>
            <MenuItem icon=LuPencil disabled on_click=sheet.ask(Task::Retitle)>"Rename topology"</MenuItem>
            {Sharer::menu_item(move || sheet.topology.with(|it| (it.summary.id.clone(), it.summary.name.clone())))}
            <MenuItem icon=LuTrash2 disabled danger=true on_click=sheet.ask(Task::Delete)>"Delete topology"</MenuItem>
        </Menu>
    }
    .into_any()
}

fn notice(sheet: Sheet, standing: Standing) -> AnyView {
    let Some(number) = standing.past() else { return mismatches(sheet, standing) };
    let restore = sheet.ask(Task::Restore(number));
    view! {
        <Banner tone=Tone::Accent>
            <p>"This is an older version. " <a href=topology_path(&sheet.id())>"See the latest"</a></p>
            {standing.may_write.then(|| view! { <button type="button" class="btn small" on:click=move |_| restore()>"Restore"</button> })}
        </Banner>
    }
    .into_any()
}

fn mismatches(sheet: Sheet, standing: Standing) -> AnyView {
    let all = Memo::new(move |_| sheet.topology.read().mismatches.clone());
    let banner = move || {
        let mut lines = Some(all.get()).filter(|lines| !lines.is_empty())?;
        let more = lines.len().saturating_sub(MISMATCHES_SHOWN);
        lines.truncate(MISMATCHES_SHOWN);
        lines.extend((more > 0).then(|| format!("And {more} more.")));
        let mend = view! { <button type="button" class="btn small" on:click=move |_| sheet.edit(MapEdit::Match)>"Update the draft"</button> };
        Some(view! {
            <Banner tone=Tone::Warning>
                <div>
                    <strong>"This map no longer matches its jobs."</strong>
                    <ul class="mismatches" aria-label="Mismatches">{lines.into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}</ul>
                </div>
                {standing.may_write.then_some(mend)}
            </Banner>
        })
    };
    banner.into_any()
}
