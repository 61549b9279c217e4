//! The Audit page.

use icondata_lu::{LuDownload, LuRefreshCw};
use leptos::prelude::*;
use millrace_protocol::{AuditEntry, AuditQuery, ListQuery, Subject};

use crate::api::{self, Remote, Submission};
use crate::kit::*;
use crate::page::{Address, FilterSelect, Listing, PageHeader, table};

const COLUMNS: &[(&str, &str)] = &[("When", ""), ("Who", ""), ("What", ""), ("Action", "")];
const FILTERS: &[&str] = &["user", "subject", "days"];
const PERIODS: [(&str, &str); 3] = [("1", "Last 24 hours"), ("7", "Last 7 days"), ("30", "Last 30 days")];
const DAY_MILLIS: i64 = 24 * 3_600_000;

#[component]
pub fn AuditPage() -> impl IntoView {
    let (address, download) = (Address::new(), Submission::default());
    let filters = move || AuditQuery {
        search: address.search(),
        user: address.get("user"),
        subject: Subject::ALL.into_iter().find(|subject| address.get("subject").as_deref() == Some(subject.noun())),
        from: address.get("days").and_then(|days| Some(now_ms() - i64::from(days.parse::<u16>().ok()?) * DAY_MILLIS)),
        ..AuditQuery::default()
    };
    let listing = Listing::filtered(Subject::User, address, FILTERS, move |page| {
        api::people::audit(&AuditQuery { offset: page.offset, limit: page.limit, ..filters() })
    });
    let users = Remote::new(|| api::people::users(&ListQuery { limit: Some(u32::MAX), ..ListQuery::default() }));
    let controls = move || {
        let everyone =
            move || users.value.get().into_iter().flat_map(|page| page.items).map(|user| (user.id, user.name));
        let kinds = Subject::ALL.map(|subject| (subject.noun().to_owned(), capitalised(subject.noun()))).to_vec();
        let periods = PERIODS.map(|(days, label)| (days.to_owned(), label.to_owned())).to_vec();
        view! {
            <FilterSelect address name="user" label="User" any="Anyone" options=Signal::derive(move || everyone().collect::<Vec<_>>()) />
            <FilterSelect address name="subject" label="Kind" any="Any kind" options=kinds />
            <FilterSelect address name="days" label="Time" any="Any time" options=periods />
        }
        .into_any()
    };
    let list = listing.view_with(
        "Search the audit trail",
        controls,
        || view! { <p class="muted">"Nothing has been done yet."</p> }.into_any(),
        |entries| table("Audit trail", COLUMNS, (move || entries.get().into_iter().map(row).collect_view()).into_any()),
    );
    let save =
        move || download.run(api::people::download_audit(&filters()), |(name, file)| _ = save_file(&name, &file));
    view! {
        <div class="page">
            <PageHeader title="Audit" text="Every sign-in and every change, from the browser and the API alike.">
                <Button icon=LuRefreshCw label="Refresh" on_click=move || listing.remote.reload() />
                <Button icon=LuDownload label="Download CSV" on_click=save />
            </PageHeader>
            <ErrorBanner message=download.message() />
            {list}
        </div>
    }
    .into_any()
}

fn row(AuditEntry { at, user, token, address, subject, thing, action, detail }: AuditEntry) -> AnyView {
    let origin: Vec<_> = token.map(|name| format!("Token “{name}”")).into_iter().chain(address).collect();
    view! {
        <tr>
            <td class="muted">{format::date_time(at)}</td>
            <td>{user.name}<div class="detail">{origin.join(" · ")}</div></td>
            <td class="name">{thing.name}<div class="detail">{capitalised(subject.noun())}</div></td>
            <td class="prose wide">{capitalised(&action.replace('_', " "))}<div class="detail">{detail}</div></td>
        </tr>
    }
    .into_any()
}

fn capitalised(words: &str) -> String {
    words.split_at_checked(1).map_or_else(String::new, |(first, rest)| first.to_uppercase() + rest)
}
