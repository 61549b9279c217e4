//! Lists of what is wrong, each entry leading to its place.

use icondata_lu::{LuBan, LuCircleCheck, LuInfo, LuTriangleAlert};
use leptos::prelude::*;
use millrace_model::{Field, Issue, Stage, Verdict, codes};

use super::editor::Editor;
use super::forms::lies_within;
use super::prose::prose;
use crate::kit::{Banner, Icon, Menu, Tone, format};

/// What to say of something that blocks a run. The message of an unsupported thing is only its name.
pub fn wording(issue: &Issue) -> String {
    if issue.code == codes::UNSUPPORTED { format!("Not supported: {}", issue.message) } else { issue.message.clone() }
}

/// The toolbar's count, which opens the list.
#[component]
pub fn IssuesMenu() -> impl IntoView {
    let verdict = Editor::expect().verdict;
    let trigger = move || {
        move || {
            let (tone, icon, text) = match (verdict.read().blockers().count(), verdict.read().warnings.len()) {
                (0, 0) => (Tone::Success, LuCircleCheck, "No issues".to_owned()),
                (0, warnings) => (Tone::Neutral, LuInfo, format::plural(warnings, "warning")),
                (issues, _) => (Tone::Warning, LuTriangleAlert, format::plural(issues, "issue")),
            };
            view! { <span class=format!("issue-count {}", tone.class())><Icon icon />{text}</span> }
        }
    };
    view! {
        <Menu label="Issues" class="btn ghost" trigger>
            <Show when=move || *verdict.read() == Verdict::default()>
                <p class="menu-note">
                    "The pipeline is complete. Validate also has the engine check what it reads and writes."
                </p>
            </Show>
            {move || view! { <IssueList verdict=verdict.get() role="menuitem" /> }}
        </Menu>
    }
}

#[component]
pub fn IssueList(
    verdict: Verdict,
    #[prop(optional)] role: Option<&'static str>,
    #[prop(optional)] on_leave: Option<Callback<()>>,
) -> impl IntoView {
    let editor = Editor::expect();
    let entry = move |tone: Tone, icon, issue: Issue| {
        let place = untrack(|| place_name(editor, &issue));
        let message = if tone == Tone::Neutral { issue.message.clone() } else { wording(&issue) };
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
    };
    let groups = [
        (Tone::Warning, LuTriangleAlert, verdict.issues),
        (Tone::Danger, LuBan, verdict.unsupported),
        (Tone::Neutral, LuInfo, verdict.warnings),
    ];
    let entries = groups
        .into_iter()
        .flat_map(|(tone, icon, issues)| issues.into_iter().map(move |issue| entry(tone, icon, issue)));
    view! { <div class="issue-list">{entries.collect_view()}</div> }.into_any()
}

/// The issues of a stage, or of the pipeline, that no field owns.
#[component]
pub fn LooseIssues(stage: Option<String>) -> impl IntoView {
    let editor = Editor::expect();
    let messages = Memo::new(move |_| {
        let is_loose = |issue: &&Issue| matches!(issue.field.as_deref(), None | Some("id" | "engine"));
        editor.blockers_of(stage.as_deref()).iter().filter(is_loose).map(wording).collect::<Vec<_>>()
    });
    move || {
        let messages = Some(messages.get()).filter(|messages| !messages.is_empty())?;
        let lines = messages.into_iter().map(|message| view! { <p>{prose(&message)}</p> }).collect_view();
        Some(view! { <Banner tone=Tone::Warning>{lines}</Banner> })
    }
}

/// `Local FS › Directory template`
fn place_name(editor: Editor, issue: &Issue) -> String {
    let (document, catalog) = (editor.document.read(), editor.catalog.read());
    let stage = issue.stage.as_deref().and_then(|id| document.stage(id));
    let fields: &[Field] = match stage {
        Some(stage) => catalog.stage(&stage.stage_type).map_or(&[], |definition| &definition.fields),
        None => &catalog.pipeline_settings,
    };
    let field = issue.field.as_deref().and_then(|place| fields.iter().find(|field| lies_within(place, &field.name)));
    let owner = stage.map_or("Pipeline", Stage::title);
    field.map_or_else(|| owner.to_owned(), |field| format!("{owner} › {}", field.label))
}
