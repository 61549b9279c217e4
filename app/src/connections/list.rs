//! The Connections page.

use icondata_lu::LuPlug;
use leptos::prelude::*;
use millrace_model::Catalog;
use millrace_protocol::{Connection, Subject};

use super::{connection_path, new_link};
use crate::api::{self, Remote};
use crate::engines::{admit_new_engines, use_engines};
use crate::kit::*;
use crate::page::{Listing, PageHeader, rows, table};

const COLUMNS: &[(&str, &str)] = &[("Name", ""), ("Type", ""), ("Last edited", "")];

#[component]
pub fn ConnectionsPage() -> impl IntoView {
    admit_new_engines(use_engines(), || true);
    let catalog = Remote::new(api::system_catalog);
    let empty = || {
        let text = "Enter a database’s address and password once. Others use it without seeing them.";
        view! { <EmptyState icon=LuPlug title="No connections yet" text /> }.into_any()
    };
    let list =
        Listing::new(Subject::Connection, api::connections::list).view("Search connections", empty, move |items| {
            table("Connections", COLUMNS, rows(items, |item| &item.id, move |item| row(item, catalog)))
        });
    view! {
        <div class="page">
            <PageHeader title="Connections" text="Addresses and logins that stages share. An edit holds from the next run on.">
                {new_link()}
            </PageHeader>
            {list}
        </div>
    }
    .into_any()
}

fn row(connection: Memo<Connection>, catalog: Remote<Catalog>) -> AnyView {
    let cells = move || {
        let Connection { id, name, description, connection_type, updated_at, updated_by, .. } = connection.get();
        let label = catalog.with(|catalog| catalog.connection(&connection_type).map(|it| it.label.clone())).flatten();
        view! {
            <td class="name wide">
                <a class="row-link" href=connection_path(&id)>{name}</a>
                <div class="detail truncate">{description}</div>
            </td>
            <td class="muted">{label.unwrap_or(connection_type)}</td>
            <td><RelativeTime ms=updated_at /><div class="detail">{updated_by}</div></td>
        }
    };
    view! { <tr>{cells}</tr> }.into_any()
}
