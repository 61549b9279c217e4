//! The rules of one kind, and the ways to add one.

use icondata_lu::{LuBellPlus, LuChevronDown, LuPlus};
use leptos::html;
use leptos::prelude::*;
use millrace_model::{Port, Rule, RuleKind};

use super::entry::Entry;
use super::{place_of, ports};
use crate::designer::commands::{Command, Commands};
use crate::designer::editor::Editor;
use crate::designer::forms::focus_place;
use crate::kit::{Icon, Menu, MenuItem};

/// With `on`, only the rules that watch that output.
#[component]
pub fn Section(kind: RuleKind, on: Option<Port>) -> impl IntoView {
    let (editor, is_of_link, on) = (Editor::expect(), on.is_some(), StoredValue::new(on));
    let listed = Memo::new(move |_| {
        let belongs = |rule: &Rule| rule.kind == kind && (!is_of_link || rule.on == *on.read_value());
        let document = editor.logic.read();
        let rules = document.rules.iter().enumerate().filter(|(_, rule)| belongs(rule));
        rules.map(|(at, rule)| (at, rule.id.clone())).collect::<Vec<_>>()
    });
    let open = RwSignal::new(None);
    // Whoever adds a rule means it to work, and only an enabled rule's faults count as issues.
    let add = Callback::new(move |rule: Rule| {
        open.set(Some(rule.id.clone()));
        let at = editor.edit(|document, _| {
            document.rules.push(Rule { enabled: true, ..rule });
            document.rules.len() - 1
        });
        focus_place(format!("{}.label", place_of(at)));
    });
    let watched = Memo::new(move |_| match kind {
        RuleKind::Metric => None,
        RuleKind::Data | RuleKind::Drift => on.get_value().or_else(|| ports(editor).into_iter().next()),
    });
    let add_blank = move || {
        let rule = Rule::new(kind, watched.get_untracked(), &editor.logic.read_untracked().rules);
        add.run(rule);
    };
    let obstacle = Signal::derive(move || match (editor.read_only.get(), watched.read().is_some()) {
        (true, _) => Some("This version is read-only"),
        (false, false) if kind != RuleKind::Metric => Some("There is no link to watch yet"),
        (false, _) => None,
    });
    let (title, action) = (format!("{} Rules", kind.label()), format!("Add {} Rule", kind.label()));
    Commands::expect().add(Command::new(&action, LuBellPlus, add_blank).unless(obstacle));
    let add_button = NodeRef::<html::Button>::new();
    let before_delete = Callback::new(move |()| drop(add_button.get_untracked().map(|button| button.focus())));
    let is_blocked = move || obstacle.read().is_some();
    view! {
        <section class="rule-section" aria-label=title.clone()>
            <header>
                <h3>{title.clone()}</h3>
                {(kind == RuleKind::Metric).then(|| view! { <ReadyMade add /> })}
                <button node_ref=add_button type="button" class="btn small" title=obstacle disabled=is_blocked on:click=move |_| add_blank()>
                    <Icon icon=LuPlus />
                    {action}
                </button>
            </header>
            <Show when=move || listed.read().is_empty()><p class="muted">{purpose(kind)}</p></Show>
            <For each=move || listed.get() key=Clone::clone children=move |(at, _)| view! { <Entry at open is_of_link before_delete /> } />
        </section>
    }
    .into_any()
}

#[component]
fn ReadyMade(add: Callback<Rule>) -> impl IntoView {
    let editor = Editor::expect();
    let offered = Memo::new(move |_| {
        let (document, mut rules) = (editor.logic.read(), Rule::ready_made());
        rules.retain(|rule| !editor.read_only.get() && document.rules.iter().all(|own| own.id != rule.id));
        rules
    });
    let item = move |rule: Rule| {
        let label = rule.label.clone();
        view! { <MenuItem icon=LuBellPlus on_click=move || add.run(rule.clone())>{label}</MenuItem> }
    };
    view! {
        <Show when=move || !offered.read().is_empty()>
            <Menu label="Ready-made rules" class="btn small ghost" trigger=|| view! { "Ready-made"<Icon icon=LuChevronDown /> }>
                <For each=move || offered.get() key=|rule| rule.id.clone() children=item />
            </Menu>
        </Show>
    }
    .into_any()
}

fn purpose(kind: RuleKind) -> &'static str {
    match kind {
        RuleKind::Metric => "A metric rule watches a figure of the run, such as its error records or its idle time.",
        RuleKind::Data => "A data rule counts the records on a link that meet a condition.",
        RuleKind::Drift => "A drift rule notices when the fields on a link change in name, order, number or type.",
    }
}
