//! The version display, which opens the list of versions, and the notice on one that is not the latest.

use icondata_lu::{LuChevronDown, LuGitBranch, LuGitCommitHorizontal, LuPencil};
use leptos::prelude::*;
use millrace_protocol::Version;

use super::Versions;
use crate::designer::commands::{Choice, Choices, Command, Commands, Glyph};
use crate::kit::{Badge, Banner, ErrorBanner, Icon, Menu, MenuItem, Tone};

#[component]
pub fn VersionSelector() -> impl IntoView {
    let (versions, commands) = (Versions::expect(), Commands::expect());
    commands.add(Command::new("Select a Version", LuGitBranch, move || commands.choose(choices(versions))));
    let label = move || match versions.shown.get() {
        Some(version) => Some(format!("v{}", version.number)),
        None => versions.draft_label.get(),
    };
    let trigger = move || view! { <span class="truncate" title="Version">{label}</span><Icon icon=LuChevronDown /> };
    let draft = move |label: String| {
        let checked = Signal::derive(move || versions.shown.read().is_none());
        view! { <MenuItem icon=LuPencil checked on_click=move || versions.show(None)><strong>{label}</strong></MenuItem> }
    };
    let published = move |version: Version| {
        let (id, is_current) = (StoredValue::new(version.id.clone()), versions.is_current(&version));
        let checked = Signal::derive(move || versions.shown.get().is_some_and(|shown| shown.id == *id.read_value()));
        view! {
            <MenuItem icon=LuGitCommitHorizontal checked on_click=move || versions.show(Some(&id.get_value()))>
                <span class="version-choice">
                    <span class="row">
                        <strong>"v"{version.number}</strong>
                        {is_current.then(|| view! { <Badge tone=Tone::Success>"Current"</Badge> })}
                        {version.tags.into_iter().map(|tag| view! { <Badge tone=Tone::Accent>{tag}</Badge> }).collect_view()}
                    </span>
                    <span class="truncate muted">{version.message}</span>
                </span>
            </MenuItem>
        }
    };
    view! {
        <Menu label="Version" class="btn small version-selector" trigger>
            {move || versions.draft_label.get().map(draft)}
            {move || versions.list.value.get().unwrap_or_default().into_iter().map(published).collect_view()}
            <ErrorBanner message=versions.list.message() />
        </Menu>
    }
    .into_any()
}

fn choices(versions: Versions) -> Choices {
    let draft = versions.draft_label.get_untracked();
    let draft = draft.map(|label| Choice::new(label, Glyph::Icon(LuPencil), move || versions.show(None)));
    let published = |Version { id, number, message, .. }| {
        Choice::new(format!("v{number} · {message}"), Glyph::Icon(LuGitCommitHorizontal), move || {
            versions.show(Some(&id))
        })
    };
    let choices = draft.into_iter().chain(versions.list.value.get_untracked().into_iter().flatten().map(published));
    Choices { title: "Select a version".to_owned(), hint: "Search versions", at: None, choices: choices.collect() }
}

#[component]
pub fn VersionNotice() -> impl IntoView {
    let versions = Versions::expect();
    let words = Memo::new(move |_| {
        let shown = versions.shown.get().filter(|_| versions.is_pinned)?;
        let is_deleted = versions.list.with(|list| list.iter().all(|other| other.id != shown.id)) == Some(true);
        let latest = versions.draft_label.get().or_else(|| {
            Some(format!("v{}", versions.current.get().filter(|current| current.id != shown.id)?.number))
        })?;
        let text = match is_deleted {
            true => format!("v{} has been deleted.", shown.number),
            false => format!("You are viewing v{}. The latest is {latest}.", shown.number),
        };
        Some((text, format!("Go to {latest}")))
    });
    move || {
        let (text, way_on) = words.get()?;
        let link = view! { <a class="btn small" href=versions.path_to(None)>{way_on}</a> };
        Some(view! { <Banner tone=Tone::Neutral><p>{text}</p>{link}</Banner> }.into_any())
    }
}
