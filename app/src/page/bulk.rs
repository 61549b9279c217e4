//! Doing one thing to several entries, of which the hub may refuse some.

use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_protocol::Named;

use crate::api::Call;
use crate::kit::*;

/// What came of it for one entry: perhaps a remark, or else why not.
#[derive(Clone)]
pub struct Outcome {
    pub item: Named,
    pub result: Result<Option<&'static str>, String>,
}

/// Sends `request` for each item in turn once the user confirms. It closes if there is nothing more to say, and else
/// shows each item's outcome. Closing it stops the rest.
#[component]
pub fn BulkDialog(
    title: String,
    items: Vec<Named>,
    /// The label of the confirming button.
    action: &'static str,
    /// What to say of an item afterwards, such as "Restored".
    done: &'static str,
    #[prop(optional)] danger: bool,
    /// Takes an item's id.
    request: Callback<String, Call<Option<&'static str>>>,
    /// Takes the ids of the items that it was done to.
    on_done: Callback<Vec<String>>,
    #[prop(into)] on_close: Callback<()>,
    /// The consequences, or a form.
    children: ChildrenFn,
) -> impl IntoView {
    let (toasts, items) = (Toasts::expect(), StoredValue::new(items));
    let (busy, error, report) = (RwSignal::new(false), RwSignal::new(None), RwSignal::new(None));
    let finish = move |all: Vec<Outcome>| {
        busy.set(false);
        on_done
            .run(all.iter().filter(|outcome| outcome.result.is_ok()).map(|outcome| outcome.item.id.clone()).collect());
        let common =
            all.first().map(|first| &first.result).filter(|first| all.iter().all(|other| other.result == **first));
        match common {
            Some(Ok(None)) => {
                toasts.success(format!("{done}: {}.", all_of(&items.read_value())));
                on_close.run(());
            }
            // The form stays, as the fault may be in it.
            Some(Err(reason)) => error.set(Some(reason.clone())),
            _ => report.set(Some(all)),
        }
    };
    let submit = move || {
        if busy.get_untracked() || report.read_untracked().is_some() {
            return;
        }
        busy.set(true);
        error.set(None);
        let items = items.get_value();
        spawn_local(async move {
            let mut all = Vec::new();
            for item in items {
                let Some(answer) = untrack(|| request.try_run(item.id.clone())) else { return };
                all.push(Outcome { item, result: answer.await.map_err(|error| error.to_string()) });
            }
            if !busy.is_disposed() {
                finish(all);
            }
        });
    };
    let content = move || match report.get() {
        Some(all) => outcomes(all, done, on_close),
        None => view! {
            {untrack(|| children())}
            {names(&items.read_value())}
            <ErrorBanner message=error />
            <DialogActions on_cancel=on_close><SubmitButton busy danger>{action}</SubmitButton></DialogActions>
        }
        .into_any(),
    };
    view! { <Dialog title on_close on_submit=submit>{content}</Dialog> }.into_any()
}

/// Ends a dialog with what came of it for each item, the refused ones first.
pub fn outcomes(mut all: Vec<Outcome>, done: &'static str, on_close: Callback<()>) -> AnyView {
    all.sort_by_key(|outcome| outcome.result.is_ok());
    let (total, refused) = (all.len(), all.iter().filter(|outcome| outcome.result.is_err()).count());
    let (tone, summary) = match refused {
        0 => (Tone::Success, format!("{done}: {total} of {total}.")),
        _ => (Tone::Warning, format!("{done}: {} of {total}. Refused: {refused}.", total - refused)),
    };
    let line = |Outcome { item, result }| {
        let (tone, status, remark) = match result {
            Ok(remark) => (Tone::Success, done, remark.map(str::to_owned)),
            Err(reason) => (Tone::Danger, "Refused", Some(reason)),
        };
        view! {
            <li>
                <div class="spread"><strong class="truncate">{item.name}</strong><StatusPill tone>{status}</StatusPill></div>
                <div class="detail">{remark}</div>
            </li>
        }
    };
    // The button that had the focus is gone.
    let list = NodeRef::<leptos::html::Ul>::new();
    list.on_load(|list| request_animation_frame(move || drop(list.focus())));
    view! {
        <Banner tone><p>{summary}</p></Banner>
        <ul node_ref=list class="item-list" aria-label="Outcomes" tabindex="0">{all.into_iter().map(line).collect_view()}</ul>
        <DialogDone on_close />
    }
    .into_any()
}

/// Several are listed, since some may be on other pages. One is named in the dialog's title.
fn names(items: &[Named]) -> Option<AnyView> {
    let lines = items.iter().map(|item| view! { <li class="truncate">{item.name.clone()}</li> }).collect_view();
    (items.len() > 1)
        .then(|| view! { <ul class="item-list" aria-label="Selected" tabindex="0">{lines}</ul> }.into_any())
}

fn all_of(items: &[Named]) -> String {
    match items {
        [only] => format!("“{}”", only.name),
        _ => format!("all {}", format::count(items.len() as u64)),
    }
}
