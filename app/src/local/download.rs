//! Downloading pipelines from the hub's repository.

use leptos::prelude::*;
use millrace_protocol::{ListQuery, Page, PipelineSummary};

use crate::api::{self, Remote, Submission};
use crate::kit::*;
use crate::page::{loaded, rows, table};
use crate::pipelines::pipeline_path;

const COLUMNS: &[(&str, &str)] = &[("Name", ""), ("Version", ""), ("Published", ""), ("Actions", "actions")];
/// Beyond these, a search finds the rest.
const SHOWN: u32 = 100;

pub fn download_dialog(on_close: Callback<()>) -> AnyView {
    let typed = RwSignal::new(String::new());
    let sought = once_typed(typed);
    let found = Remote::new(move || {
        let search = Some(sought.get()).filter(|text| !text.is_empty());
        api::home::published(&ListQuery { search, offset: None, limit: Some(SHOWN) })
    });
    let list = loaded(found, |page: Memo<Page<PipelineSummary>>| {
        let note = move || match page.read().total {
            0 => Some("The hub has no such published pipeline for this engine, or none that you may read.".to_owned()),
            total => (total > SHOWN.into())
                .then(|| format!("Search to find the other {}.", format::count(total - u64::from(SHOWN)))),
        };
        let items = Signal::derive(move || page.read().items.clone());
        view! { {table("Published pipelines", COLUMNS, rows(items, |item| &item.id, row))}<p class="muted">{note}</p> }
            .into_any()
    });
    view! {
        <Dialog title="Download Published Pipeline" description="Each becomes a pipeline of this engine, with all its versions." wide=true on_close>
            <SearchField label="Search the hub's pipelines" value=typed />
            {list}
            <DialogDone on_close />
        </Dialog>
    }
    .into_any()
}

fn row(pipeline: Memo<PipelineSummary>) -> AnyView {
    let PipelineSummary { id, name, description, published, .. } = pipeline.get();
    let (request, made, label) = (Submission::default(), RwSignal::new(None), format!("Download {name}"));
    let download =
        Callback::new(move |()| request.run(api::home::download(&id), move |local| made.set(Some(local.id))));
    let action = move || {
        match made.get() {
        Some(id) => view! { <a href=pipeline_path(&id)>"Downloaded. Open it"</a> }.into_any(),
        None => view! {
            <button type="button" class="btn small" aria-label=label.clone() disabled=request.busy on:click=move |_| download.run(())>"Download"</button>
        }
        .into_any(),
    }
    };
    let version = published.map(|version| {
        view! {
            <td><Badge tone=Tone::Accent>"v" {version.number}</Badge></td>
            <td><RelativeTime ms=version.published_at /><div class="detail">{version.published_by}</div></td>
        }
    });
    view! {
        <tr>
            <td class="name wide">{name}<div class="detail truncate">{description}</div><ErrorBanner message=request.message() /></td>
            {version}
            <td class="actions">{action}</td>
        </tr>
    }
    .into_any()
}
