//! The rows that a back end gave for one stage or link. Each output is sampled by itself, so no row can be followed.

use leptos::prelude::*;
use millrace_model::Port;
use millrace_model::path::ListedName;
use millrace_protocol::RecordView;
use serde_json::Value;

use super::lines::shortened;
use super::notes::FocusNotes;
use super::passage::Focus;
use super::trial::Trial;
use super::{Previewer, values};
use crate::designer::columns::{Describer, Ends};

const CELL_CHARACTERS: usize = 120;

pub fn sample_rows(focus: Memo<Option<Focus>>) -> AnyView {
    let (previewer, describer, is_empty) = (Previewer::expect(), Describer::expect(), Memo::new(|_| false));
    let tables = move || {
        let (trial, focus) = (previewer.shown()?, focus.get()?);
        let (document, catalog) = (&trial.subject.document, &trial.subject.catalog);
        let tables = match &focus {
            Focus::Link(link) => {
                vec![table(&trial, describer, "Rows".to_owned(), &document.resolve_port(catalog, &link.from))]
            }
            Focus::Stage(id) => {
                let Ends { inputs, outputs } = Ends::of(id, document, trial.subject.flow(), catalog);
                let shown = if outputs.is_empty() { inputs } else { outputs };
                shown.into_iter().map(|end| table(&trial, describer, end.title, &end.port)).collect()
            }
        };
        Some(view! { <FocusNotes focus is_empty />{tables} })
    };
    view! { <div class="preview-body sample-rows" tabindex="0" role="group" aria-label="Records">{tables}</div> }
        .into_any()
}

fn table(trial: &Trial, describer: Describer, title: String, port: &Port) -> AnyView {
    let rows = trial.leaving(port);
    let Some(names) = rows.first().and_then(|(_, first)| first.value.as_object()).map(|first| first.keys()) else {
        let is_reached = trial.stages.contains_key(&port.stage);
        let text = if is_reached { "No rows." } else { "The preview did not reach this stage." };
        return view! { <h3>{title}</h3><p class="muted">{text}</p> }.into_any();
    };
    let columns = describer.output(port).map(|output| output.columns).unwrap_or_default();
    let heading = |name: &String| {
        let sql_type = columns.iter().find(|column| column.name == *name).map(|column| column.sql_type.clone());
        view! { <th scope="col">{name.clone()}<span class="line-type">{sql_type}</span></th> }
    };
    let row = |(number, record): (usize, &RecordView)| {
        let cells = record.value.as_object().into_iter().flatten().map(|(name, value)| cell(record, name, value));
        view! { <tr><th scope="row">{number}</th>{cells.collect_view()}</tr> }
    };
    view! {
        <h3>{title.clone()}</h3>
        <table class="record-table" aria-label=title.clone()>
            <thead><tr><th scope="col">"Row"</th>{names.map(heading).collect_view()}</tr></thead>
            <tbody>{(1..).zip(rows.iter().map(|(_, record)| &**record)).map(row).collect_view()}</tbody>
        </table>
    }
    .into_any()
}

fn cell(record: &RecordView, name: &str, value: &Value) -> AnyView {
    let path = format!("/{}", ListedName(name));
    let text = match value {
        Value::Null => "null".to_owned(),
        _ => shortened(&values::text(value, record.types.get(&path).map_or("", String::as_str)), CELL_CHARACTERS),
    };
    view! { <td data-path=path><span class="line-value" class:note=value.is_null()>{text}</span></td> }.into_any()
}
