//! The table view: a row for each record and a column for each field. A changed cell also shows what it held.

use std::collections::HashMap;

use indexmap::IndexMap;
use leptos::prelude::*;

use super::card::sign;
use super::lines::{ATTRIBUTE, Content, Difference, Line, Side, shortened};
use super::passage::{Fate, Passage};
use super::records::{Lens, edit_button, fate_badges};

const COLUMNS_AT_ONCE: usize = 40;
const CELL_CHARACTERS: usize = 120;

#[component]
pub fn RecordTable(page: Memo<Vec<Passage>>, lens: Lens) -> impl IntoView {
    let limit = RwSignal::new(COLUMNS_AT_ONCE);
    let content = move || {
        let page = page.get();
        let changes_only = lens.changes_only.get() && page.iter().any(Passage::has_both_sides);
        let wanted = Wanted { attributes: lens.attributes.get(), changes_only, limit: limit.get() + 1 };
        let rows: Vec<_> = page.iter().map(|passage| wanted.row(passage)).collect();
        let mut columns = IndexMap::new();
        for line in rows.iter().flat_map(|row| row.lines.values()) {
            columns.entry(line.path.clone()).or_insert_with(|| line.type_name.clone());
        }
        let has_more = columns.len() > limit.get();
        columns.truncate(limit.get());

        let heading = |(path, type_name): (&String, &String)| {
            let name =
                shortened(path.strip_prefix('/').filter(|name| !name.is_empty()).unwrap_or(path), CELL_CHARACTERS);
            view! { <th scope="col">{name}<span class="line-type">{type_name.clone()}</span></th> }
        };
        let more = has_more.then(|| {
            let more = move |_| *limit.write() += COLUMNS_AT_ONCE;
            view! { <td><button type="button" class="btn small" on:click=more>"Show more fields"</button></td> }
        });
        let row = |(passage, row): (Passage, Row)| {
            let error = match &passage.fate {
                Fate::Error { message, .. } => Some(shortened(message, 2000)),
                _ => None,
            };
            let cells = columns.iter().map(|(path, type_name)| cell(&row, path, type_name)).collect_view();
            let (label, fate) = (passage.label.clone(), fate_badges(&passage));
            let edit = passage.key.is_some().then(|| edit_button(Signal::stored(passage), lens));
            let error = error.map(|text| view! { <span class="truncate" title=text.clone()>{text.clone()}</span> });
            view! {
                <tr>
                    <th scope="row"><div>{label}{edit}</div></th>
                    <td class="fate"><div>{fate}{error}</div></td>
                    {cells}
                </tr>
            }
        };
        let (headings, rows) = (columns.iter().map(heading).collect_view(), page.into_iter().zip(rows).map(row));
        view! {
            <thead><tr><th scope="col">"Record"</th><th scope="col">"Result"</th>{headings}{more}</tr></thead>
            <tbody>{rows.collect_view()}</tbody>
        }
        .into_any()
    };
    view! { <table class="record-table">{content}</table> }.into_any()
}

#[derive(Clone, Copy)]
struct Wanted {
    attributes: bool,
    changes_only: bool,
    limit: usize,
}

struct Row {
    /// By path: the output's lines, then those that were removed. With no output, the input's.
    lines: IndexMap<String, Line>,
    /// The input's lines that were changed.
    former: HashMap<String, Line>,
}

impl Wanted {
    fn row(self, passage: &Passage) -> Row {
        let by_path = |line: Line| (line.path.clone(), line);
        let shown = passage.after().or(passage.before()).map(|side| self.lines(side)).unwrap_or_default();
        let before = passage.before().filter(|_| passage.has_both_sides() && passage.input != passage.output);
        let before = before.map(|side| Self { changes_only: true, ..self }.lines(side)).unwrap_or_default();
        let before =
            before.into_iter().filter(|line| self.attributes || self.changes_only || line.type_name != ATTRIBUTE);
        let (removed, changed): (Vec<_>, Vec<_>) =
            before.partition(|line| line.difference == Some(Difference::Removed));
        Row {
            lines: shown.into_iter().chain(removed).map(by_path).collect(),
            former: changed.into_iter().map(by_path).collect(),
        }
    }

    /// A map or a list has no column, since its members have.
    fn lines(self, side: Side) -> Vec<Line> {
        let is_leaf = |line: &Line| !matches!(line.content, Content::Container(_));
        if self.changes_only {
            let attributes = side.attributes().filter(|line| line.difference.is_some());
            attributes.chain(side.changed_fields().filter(is_leaf)).take(self.limit).collect()
        } else {
            let attributes = side.attributes().filter(|_| self.attributes);
            attributes.chain(side.fields(|_| false).filter(is_leaf)).take(self.limit).collect()
        }
    }
}

fn cell(row: &Row, path: &str, column_type: &str) -> AnyView {
    let Some(line) = row.lines.get(path) else { return view! { <td></td> }.into_any() };
    let text = |line: &Line| match &line.content {
        Content::Text(text) | Content::Container(text) => shortened(text, CELL_CHARACTERS),
        Content::Note(note) => (*note).to_owned(),
    };
    let odd_type = |line: &Line| {
        (line.type_name != column_type).then(|| view! { <span class="line-type">{line.type_name.clone()}</span> })
    };
    let former = row.former.get(path).map(|former| view! { <del>{text(former)}{odd_type(former)}</del> });
    view! {
        <td data-path=path.to_owned() data-difference=line.difference.map(Difference::name)>
            {line.difference.map(sign)}
            {former}
            <span class="line-value" class:note=matches!(line.content, Content::Note(_))>{text(line)}</span>
            {odd_type(line)}
        </td>
    }
    .into_any()
}
