//! Commit history on an engine: the versions that the hub has of a local pipeline, and getting one of them.

use leptos::prelude::*;
use millrace_protocol::Version;

use super::{Modal, Versions};
use crate::api::{self, Remote, Submission};
use crate::kit::*;
use crate::page::{loaded, table};

const COLUMNS: &[(&str, &str)] = &[("Version", ""), ("Message", ""), ("Committed", ""), ("Actions", "actions")];

/// `is_changed` says whether getting a version would discard edits.
pub fn commit_history(is_changed: Signal<bool>, on_close: Callback<()>) -> AnyView {
    let (versions, submission) = (Versions::expect(), Submission::default());
    let fresh = Remote::new(move || api::home::refresh_history(&versions.saver.pipeline_id()));
    Effect::new(move |_| fresh.value.get().map(|all| versions.list.value.set(Some(all))));
    let stale = move || {
        let text = format!("These are the versions that the engine has. {}", fresh.error.get()?);
        Some(view! { <Banner tone=Tone::Warning><p>{text}</p></Banner> })
    };
    let row = move |(at, version): (usize, Version)| {
        let Version { id, number, message, published_at, published_by, .. } = version.clone();
        let is_here = versions.current.read().as_ref().is_some_and(|base| base.id == id);
        let get = move |_| submission.run(versions.open_draft(id.clone(), true), move |()| on_close.run(()));
        let compare = move |_| {
            versions.open(Modal::Compare(Some(version.clone())));
            on_close.run(());
        };
        let [comparing, getting] = ["Compare", "Get"].map(|verb| format!("{verb} v{number}"));
        view! {
            <tr>
                <td class="name">
                    <div class="badges unbroken">
                        {number}
                        {(at == 0).then(|| view! { <Badge tone=Tone::Success>"Current"</Badge> })}
                        {is_here.then(|| view! { <Badge>"On the canvas"</Badge> })}
                    </div>
                </td>
                <td class="prose">{message}</td>
                <td><RelativeTime ms=published_at /><div class="detail">{published_by}</div></td>
                <td class="actions">
                    <button type="button" class="btn ghost small" aria-label=comparing on:click=compare>"Compare"</button>
                    <button type="button" class="btn small" aria-label=getting disabled=submission.busy on:click=get>"Get"</button>
                </td>
            </tr>
        }
    };
    let list = loaded(versions.list, move |all| {
        table("Versions", COLUMNS, (move || all.get().into_iter().enumerate().map(row).collect_view()).into_any())
    });
    view! {
        <Dialog title="Pipeline Commit History" description="Get a version to edit it. Publishing an edit of an older one, such as 2, makes 2.1." wide=true on_close>
            {stale}
            <Show when=move || is_changed.get()>
                <Banner tone=Tone::Warning>
                    <p>"Getting a version discards the changes that are not published. The file goes to the trash in the engine's data folder first."</p>
                </Banner>
            </Show>
            {list}
            <ErrorBanner message=submission.message() />
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}
