//! Two people have changed one draft: what each did, and the ways to go on.

use std::sync::Arc;

use icondata_lu::LuGitMerge;
use leptos::prelude::*;
use millrace_model::merge::{Clash, Merge};
use millrace_model::{Pipeline, diff};
use millrace_protocol::PipelineDetail;

use crate::designer::commands::{Command, Commands};
use crate::designer::draft::Saver;
use crate::designer::editor::Editor;
use crate::designer::versions::{Changes, Versions};
use crate::kit::{Banner, Dialog, DialogActions, Tone, format, unique_id};

/// `theirs` is what the hub holds, while that is in conflict with the author's edits.
#[component]
pub fn ConflictNotice(theirs: Memo<Option<Arc<PipelineDetail>>>) -> impl IntoView {
    let (saver, versions) = (Saver::expect(), Versions::expect());
    // The dialog keeps to the state that it opened on. If they save again meanwhile, that is the next conflict.
    let resolving = RwSignal::new(None);
    let resolve = move || {
        if versions.is_pinned() { versions.show(None) } else { resolving.set(theirs.get_untracked()) }
    };
    let obstacle = Signal::derive(move || theirs.read().is_none().then_some("There is no conflict"));
    Commands::expect().add(Command::new("Resolve the Conflict", LuGitMerge, resolve).unless(obstacle));

    let headline = Memo::new(move |_| Some(headline(&saver.draft().stored.read(), theirs.read().as_ref()?)));
    let banner = move || {
        view! {
            <Banner tone=Tone::Danger>
                <p><strong>{move || headline.get()}</strong>" Your edits are kept, but not saved until you resolve this."</p>
                <button type="button" class="btn small" on:click=move |_| resolve()>
                    {if versions.is_pinned() { "Go to the draft" } else { "Resolve" }}
                </button>
            </Banner>
        }
    };
    let dialog = move |theirs| view! { <ConflictDialog theirs on_close=move || resolving.set(None) /> };
    view! { <Show when=move || headline.read().is_some()>{banner}</Show> {move || resolving.get().map(dialog)} }
        .into_any()
}

fn headline(base: &PipelineDetail, theirs: &PipelineDetail) -> String {
    let summary = &theirs.summary;
    let is_new = |id: &String| base.summary.published.as_ref().is_none_or(|known| known.id != *id);
    let deed = match summary.published.as_ref().filter(|version| is_new(&version.id)) {
        _ if summary.has_draft => "changed this draft".to_owned(),
        Some(version) => format!("published this draft as v{}", version.number),
        None => "deleted this draft".to_owned(),
    };
    format!("{} {deed} while you were editing.", summary.updated_by)
}

#[component]
fn ConflictDialog(theirs: Arc<PipelineDetail>, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let (editor, draft) = (Editor::expect(), Saver::expect().draft());
    let (base, mine, catalog) =
        (draft.stored.get_untracked(), draft.document.get_untracked(), editor.catalog.get_untracked());
    let description = match theirs.summary.has_draft {
        true => headline(&base, &theirs),
        false => format!("{} Merge and Keep mine start a new draft.", headline(&base, &theirs)),
    };
    let (base, their_name) = (base.document, theirs.summary.updated_by.clone());
    let [my_changes, their_changes] = [&mine, &theirs.document].map(|side| diff::between(&base, side, &catalog));
    let clashes = Merge { base: &base, mine: &mine, theirs: &theirs.document, catalog: &catalog }.clashes();
    let theirs_win = RwSignal::new(Vec::<String>::new());

    let sides = StoredValue::new((base, mine, theirs));
    let go_on_with = Callback::new(move |document: Pipeline| {
        // As an edit, so that Undo brings the author's own work back.
        editor.edit(|own, _| *own = document);
        draft.rebase(PipelineDetail::clone(&sides.read_value().2));
        on_close.run(());
    });
    let merge = move || {
        let (base, mine, theirs) = sides.get_value();
        let merge = Merge { base: &base, mine: &mine, theirs: &theirs.document, catalog: &catalog };
        go_on_with.run(merge.document(&theirs_win.get_untracked()));
    };
    let keep_mine = move |_| go_on_with.run(sides.get_value().1);
    let load_theirs = move |_| go_on_with.run(sides.get_value().2.document.clone());
    let verdict = match clashes.len() {
        0 => view! { <Banner tone=Tone::Success><p>"Nothing clashes: Merge keeps the changes of both."</p></Banner> },
        count => {
            let count = format::plural(count, "place");
            let text = format!("Your changes clash in {count}. Choose a side there, and Merge keeps the rest of both.");
            view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> }
        }
    };
    view! {
        <Dialog title="Resolve the conflict" description on_close on_submit=merge>
            {verdict}
            {clashes.into_iter().map(|clash| view! { <ClashChoice clash theirs_win /> }).collect_view()}
            <div class="conflict-sides">
                <section aria-label="Your changes" tabindex="0"><h3>"You"</h3><Changes diff=my_changes /></section>
                <section aria-label="Their changes" tabindex="0">
                    <h3 class="truncate">{their_name}</h3>
                    <Changes diff=their_changes />
                </section>
            </div>
            <DialogActions on_cancel=on_close>
                <button type="button" class="btn" title="Drops your changes" on:click=load_theirs>"Load theirs"</button>
                <button type="button" class="btn" title="Drops their changes" on:click=keep_mine>"Keep mine"</button>
                <button type="submit" class="btn primary">"Merge"</button>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}

/// Neither side is chosen at first, and the form cannot be submitted until one is.
#[component]
fn ClashChoice(clash: Clash, theirs_win: RwSignal<Vec<String>>) -> impl IntoView {
    let (group, key) = (unique_id("clash"), clash.key);
    let side = |label: &'static str, value: Option<String>, is_theirs: bool| {
        let key = key.clone();
        let choose = move |_| {
            theirs_win.update(|keys| {
                keys.retain(|other| *other != key);
                keys.extend(is_theirs.then(|| key.clone()));
            });
        };
        view! {
            <label>
                <input type="radio" name=group.clone() required on:change=choose />
                <strong>{label}</strong>
                <span class:mono=value.is_some()>{value.clone().unwrap_or_else(|| "Removed".to_owned())}</span>
            </label>
        }
    };
    let sides = [side("Mine", clash.mine, false), side("Theirs", clash.theirs, true)];
    view! { <fieldset class="clash"><legend>{clash.place}</legend>{sides}</fieldset> }.into_any()
}
