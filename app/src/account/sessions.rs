//! The browsers that are signed in: the user's own or, for an administrator, everyone's.

use icondata_lu::LuLogOut;
use leptos::prelude::*;
use millrace_protocol::{OpenSession, Subject};

use crate::api::{self, Live, Remote, Submission};
use crate::kit::*;
use crate::page::{PageHeader, loaded, rows, table};

const COLUMNS: &[(&str, &str)] =
    &[("User", ""), ("From", ""), ("Signed in", ""), ("Last used", ""), ("Actions", "actions")];

#[component]
pub fn SessionsPage() -> impl IntoView {
    let (live, ending) = (Live::expect(), Submission::default());
    let sessions = Remote::new(move || {
        live.track(Subject::User);
        api::people::sessions()
    });
    let row = move |session: Memo<OpenSession>| {
        let cells = move || {
            let OpenSession { id, user, started_at, last_seen_at, address, browser, is_current } = session.get();
            let end = move || ending.run(api::people::end_session(&id), move |()| sessions.reload());
            let action = match is_current {
                true => view! { <Badge tone=Tone::Accent>"This one"</Badge> }.into_any(),
                false => view! { <Button icon=LuLogOut label="End" on_click=end /> }.into_any(),
            };
            view! {
                <td class="name">{user.name}</td>
                <td class="wide">{address}<div class="detail truncate" title=browser.clone()>{browser.clone()}</div></td>
                <td class="muted"><RelativeTime ms=started_at /></td>
                <td class="muted"><RelativeTime ms=last_seen_at /></td>
                <td class="actions">{action}</td>
            }
        };
        view! { <tr>{cells}</tr> }.into_any()
    };
    let list = loaded(sessions, move |sessions| {
        view! { <section class="card">{table("Sessions", COLUMNS, rows(sessions, |it| &it.id, row))}</section> }
            .into_any()
    });
    view! {
        <div class="page">
            <PageHeader title="Sessions" text="The browsers that are signed in. Ending a session signs it out at once." />
            <ErrorBanner message=ending.message() />
            {list}
        </div>
    }
    .into_any()
}
