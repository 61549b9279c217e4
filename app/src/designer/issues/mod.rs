//! Lists of what is wrong, each entry leading to its place.

mod places;

use icondata_lu::{LuBan, LuCircleCheck, LuInfo, LuTriangleAlert};
use indexmap::IndexSet;
use leptos::html;
use leptos::prelude::*;
use millrace_model::{Issue, Verdict, codes};
pub use places::{kind_label, lead_to, place_name, rule_at};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::commands::{Command, Commands};
use super::editor::Editor;
use super::prose::prose;
use crate::kit::{Banner, Icon, Menu, Tone, format};

/// The list follows each keystroke, and nobody reads further before mending some.
const MAX_LISTED: usize = 100;

/// What to say of something that blocks a run. The message of an unsupported thing is only its name.
pub fn wording(issue: &Issue) -> String {
    if issue.code == codes::UNSUPPORTED { format!("Not supported: {}", issue.message) } else { issue.message.clone() }
}

/// The toolbar's count, which opens the list.
#[component]
pub fn IssuesMenu() -> impl IntoView {
    let (editor, holder) = (Editor::expect(), NodeRef::<html::Div>::new());
    let verdict = editor.verdict;
    let counts = Memo::new(move |_| verdict.with(|verdict| (verdict.blockers().count(), verdict.warnings.len())));
    let summary = move || match counts.get() {
        (0, 0) => (Tone::Success, LuCircleCheck, "No issues".to_owned()),
        (0, warnings) => (Tone::Neutral, LuInfo, format::plural(warnings, "warning")),
        (issues, _) => (Tone::Warning, LuTriangleAlert, format::plural(issues, "issue")),
    };
    let trigger = move || {
        move || {
            let (tone, icon, text) = summary();
            view! { <span class=format!("issue-count {}", tone.class())><Icon icon />{text}</span> }
        }
    };
    let open = move || {
        let button = holder.get_untracked().and_then(|holder| holder.query_selector("button").ok()?);
        // After the palette has given the focus back.
        request_animation_frame(move || {
            request_animation_frame(move || {
                if let Some(button) = button.and_then(|button| button.dyn_into::<HtmlElement>().ok()) {
                    drop(button.focus());
                    button.click();
                }
            });
        });
    };
    Commands::expect().add(Command::new("Validation Errors", LuTriangleAlert, open).keys("F8"));
    view! {
        <div node_ref=holder class="issues-menu" title="Validation Errors">
            <Menu label="Validation Errors" class="btn ghost" trigger>
                <Show when=move || counts.get() == (0, 0)>
                    <p class="menu-note" role="menuitem" aria-disabled="true">
                        "Nothing is missing. Validate also has the engine check what the stages read and write."
                    </p>
                </Show>
                <IssueList verdict role="menuitem" />
            </Menu>
            // The button's name hides its count from a screen reader.
            <span class="sr-only" aria-live="polite">{move || summary().2}</span>
        </div>
    }
    .into_any()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gravity {
    Mendable,
    Unsupported,
    Warning,
}

#[component]
pub fn IssueList(
    #[prop(into)] verdict: Signal<Verdict>,
    #[prop(optional)] role: Option<&'static str>,
    #[prop(optional)] on_leave: Option<Callback<()>>,
) -> impl IntoView {
    let editor = Editor::expect();
    let entries = Memo::new(move |_| {
        let (verdict, document, catalog) = (verdict.read(), editor.logic.read(), editor.catalog.read());
        let groups = [
            (Gravity::Mendable, &verdict.issues),
            (Gravity::Unsupported, &verdict.unsupported),
            (Gravity::Warning, &verdict.warnings),
        ];
        let all = groups.into_iter().flat_map(|(gravity, issues)| issues.iter().map(move |issue| (gravity, issue)));
        let entry = |(gravity, issue): (Gravity, &Issue)| {
            (gravity, place_name(&document, &catalog, issue.stage.as_deref(), issue.field.as_deref()), issue.clone())
        };
        Vec::from_iter(all.take(MAX_LISTED).map(entry).collect::<IndexSet<_>>())
    });
    let entry = move |(gravity, place, issue): (Gravity, String, Issue)| {
        let (tone, icon, message) = match gravity {
            Gravity::Mendable => (Tone::Warning, LuTriangleAlert, wording(&issue)),
            Gravity::Unsupported => (Tone::Danger, LuBan, wording(&issue)),
            Gravity::Warning => (Tone::Neutral, LuInfo, issue.message.clone()),
        };
        let follow = move |_| {
            editor.reveal(issue.clone());
            on_leave.into_iter().for_each(|on_leave| on_leave.run(()));
        };
        view! {
            <button type="button" class=format!("menu-item issue {}", tone.class()) role=role on:click=follow>
                <Icon icon />
                <span><strong>{place}</strong><span>{prose(&message)}</span></span>
            </button>
        }
        .into_any()
    };
    let rest = move || {
        let count = verdict.with(|verdict| verdict.blockers().count() + verdict.warnings.len());
        let text = format!("And {} more.", count.checked_sub(MAX_LISTED).filter(|rest| *rest > 0)?);
        Some(view! { <p class="menu-note" role=role aria-disabled=role.map(|_| "true")>{text}</p> })
    };
    view! { <div class="issue-list"><For each=move || entries.get() key=Clone::clone children=entry />{rest}</div> }
        .into_any()
}

/// The issues of a stage, or of the pipeline, that no field owns.
#[component]
pub fn LooseIssues(stage: Option<String>) -> impl IntoView {
    let editor = Editor::expect();
    let messages = Memo::new(move |_| {
        let is_loose = |issue: &&Issue| matches!(issue.field.as_deref(), None | Some("id" | "type" | "engine"));
        editor.blockers_of(stage.as_deref()).iter().filter(is_loose).map(wording).collect::<Vec<_>>()
    });
    move || {
        let messages = Some(messages.get()).filter(|messages| !messages.is_empty())?;
        let lines = messages.into_iter().map(|message| view! { <p>{prose(&message)}</p> }).collect_view();
        Some(view! { <Banner tone=Tone::Warning>{lines}</Banner> })
    }
}
