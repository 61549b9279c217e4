//! The list of agents.

use icondata_lu::{LuEllipsis, LuKeyRound, LuPlus, LuTrash2};
use leptos::prelude::*;
use millrace_protocol::{Agent, Subject};

use super::agent_token::token_dialog;
use crate::api::{self, Live, Remote};
use crate::kit::*;
use crate::page::{ConfirmDialog, loaded, rows, table};
use crate::people::Sharer;

const COLUMNS: &[(&str, &str)] =
    &[("Name", ""), ("Status", ""), ("Namespace", ""), ("Version", ""), ("Actions", "actions")];

#[derive(Clone)]
enum Task {
    Add,
    ReplaceToken(Agent),
    Remove(Agent),
}

pub fn card(agents: Remote<Vec<Agent>>) -> AnyView {
    let (live, task) = (Live::expect(), RwSignal::new(None));
    let on_close = Callback::new(move |()| task.set(None));
    let list = move |all: Memo<Vec<Agent>>| {
        let is_empty = Memo::new(move |_| all.read().is_empty());
        let content = move || {
            match is_empty.get() {
            true => view! { <p class="muted card-note">"Add one first. An agent runs in a cluster, and connects out to this hub."</p> }.into_any(),
            false => table("Agents", COLUMNS, rows(all, |agent| &agent.id, move |agent| row(agent, task))),
        }
        };
        content.into_any()
    };
    let dialog = move |task| match task {
        Task::Add => token_dialog(None, agents, on_close),
        Task::ReplaceToken(agent) => token_dialog(Some(agent), agents, on_close),
        Task::Remove(Agent { id, name, .. }) => view! {
            <ConfirmDialog
                title=format!("Remove “{name}”?")
                consequence="Its token stops working. Delete it from its cluster too."
                action="Remove"
                request=move || api::provisioning::remove_agent(&id)
                on_done=move || live.refresh(Subject::Agent)
                on_close
            />
        }
        .into_any(),
    };
    view! {
        <section class="card">
            <div class="card-header">
                <h2>"Agents"</h2>
                <Button icon=LuPlus label="Add agent" on_click=move || task.set(Some(Task::Add)) />
            </div>
            {loaded(agents, list)}
        </section>
        {move || task.get().map(|task| untrack(|| dialog(task)))}
    }
    .into_any()
}

fn row(agent: Memo<Agent>, task: RwSignal<Option<Task>>) -> AnyView {
    let open = move |which: fn(Agent) -> Task| move || task.set(Some(which(agent.get())));
    let cells = move || {
        let Agent { name, is_online, last_seen_at, profile, .. } = agent.get();
        let (trouble, silent_since) = (profile.trouble.filter(|_| is_online), last_seen_at.filter(|_| !is_online));
        let (tone, label) = match (is_online, silent_since) {
            (true, _) if trouble.is_some() => (Tone::Warning, "Not working"),
            (true, _) => (Tone::Success, "Online"),
            (false, Some(_)) => (Tone::Danger, "Offline"),
            (false, None) => (Tone::Neutral, "Never connected"),
        };
        let last_seen = silent_since.map(|ms| view! { <div class="detail">"Last seen " <RelativeTime ms /></div> });
        view! {
            <td class="name wide">{name}<div class="cluster-trouble">{trouble}</div></td>
            <td><StatusPill tone>{label}</StatusPill>{last_seen}</td>
            <td class="mono">{profile.namespace}</td>
            <td class="muted">{profile.version}</td>
        }
    };
    view! {
        <tr>
            {cells}
            <td class="actions">
                <Menu label="Agent actions" trigger=|| view! { <Icon icon=LuEllipsis /> }>
                    <MenuItem icon=LuKeyRound on_click=open(Task::ReplaceToken)>"Replace token"</MenuItem>
                    {Sharer::menu_item(move || agent.with(|it| (it.id.clone(), it.name.clone())))}
                    <MenuItem icon=LuTrash2 danger=true on_click=open(Task::Remove)>"Remove agent"</MenuItem>
                </Menu>
            </td>
        </tr>
    }
    .into_any()
}
