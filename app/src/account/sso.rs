//! Single sign-on: leaving for the identity provider, and coming back.

use leptos::prelude::*;
use leptos_router::hooks::{use_navigate, use_query_map};
use millrace_protocol::{BeginSso, FinishSso, SsoRedirect};
use web_sys::Storage;

use super::Doorway;
use crate::api::{self, Submission};
use crate::kit::{ErrorBanner, Loading};

/// Where the tab keeps the page to go to afterwards.
const NEXT: &str = "after-sign-in";

pub fn leave_for_provider(email: String, next: &str, submission: Submission) {
    let _ = storage().map(|storage| storage.set_item(NEXT, next));
    submission.run(api::session::begin_sso(&BeginSso { email }), |SsoRedirect { url }| {
        drop(window().location().assign(&url))
    });
}

#[component]
pub fn SsoReturnPage() -> impl IntoView {
    let (query, navigate, submission) = (use_query_map().get_untracked(), use_navigate(), Submission::default());
    let message = match query.get("code").zip(query.get("state")) {
        Some((code, state)) => {
            submission.run(api::session::finish_sso(&FinishSso { code, state }), move |_| {
                let next = storage().and_then(|storage| storage.get_item(NEXT).ok().flatten());
                navigate(next.as_deref().unwrap_or("/"), crate::replacing());
            });
            submission.message()
        }
        // Anyone can make a link to this page, so it repeats nothing of its address.
        None => Signal::stored(Some("The identity provider did not sign you in.".to_owned())),
    };
    view! {
        <Doorway title="Single sign-on" text="Back from your identity provider." on_submit=|| ()>
            <ErrorBanner message />
            <Show when=move || message.read().is_some() fallback=|| view! { <Loading label="Signing in…" /> }>
                <a class="btn" href="/sign-in">"Back to the sign-in page"</a>
            </Show>
        </Doorway>
    }
    .into_any()
}

fn storage() -> Option<Storage> {
    window().session_storage().ok().flatten()
}
