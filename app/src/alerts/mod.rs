//! The Alerts page, and the count of open ones in the header. Their looks are in `style/alerts.css`.

mod list;
mod records;
mod settings;

use icondata_lu::{LuBell, LuBellRing};
use leptos::prelude::*;
pub use list::AlertsPage;
use millrace_protocol::{AlertQuery, AlertState, Subject};

use crate::api::{self, Live, Remote};
use crate::kit::{Icon, format};

const MOST_SHOWN: u64 = 99;

/// Leads to the open alerts, and says how many there are.
pub fn bell() -> AnyView {
    let live = Live::expect();
    let open = Remote::new(move || {
        live.track(Subject::Alert);
        api::alerts::list(&AlertQuery { state: Some(AlertState::Open), limit: Some(0), ..AlertQuery::default() })
    });
    let count = Memo::new(move |_| open.with(|page| page.total).unwrap_or(0));
    let label = move || format::plural(count.get() as usize, "open alert");
    let face = move || match count.get() {
        0 => view! { <Icon icon=LuBell /> }.into_any(),
        count => {
            let shown = if count > MOST_SHOWN { format!("{MOST_SHOWN}+") } else { count.to_string() };
            view! { <Icon icon=LuBellRing /><span class="alert-count">{shown}</span> }.into_any()
        }
    };
    view! { <a class="bell" href="/alerts?state=open" title=label aria-label=label>{face}</a> }.into_any()
}
