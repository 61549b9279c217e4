//! Signing in: on a page of its own at first, and in a dialog when a session ends, so that unsaved work stays.

use leptos::prelude::*;
use leptos_router::hooks::{use_navigate, use_query_map};
use millrace_protocol::SignIn;

use super::Doorway;
use super::sso::leave_for_provider;
use crate::api::{self, Live, Remote, Submission};
use crate::kit::{Dialog, DialogActions, ErrorBanner, SubmitButton, TextField};

/// The address of the sign-in page that leads back to the current one.
pub fn sign_in_path() -> String {
    let location = window().location();
    match (location.pathname().unwrap_or_default() + &location.search().unwrap_or_default()).as_str() {
        "/" => "/sign-in".to_owned(),
        path => format!("/sign-in?next={}", js_sys::encode_uri_component(path)),
    }
}

#[component]
pub fn SignInPage() -> impl IntoView {
    let (navigate, query) = (use_navigate(), use_query_map());
    let go = Callback::new(move |path: String| navigate(&path, crate::replacing()));
    let status = Remote::new(api::session::setup_status);
    Effect::new(move || {
        if status.with(|status| status.needed) == Some(true) {
            go.run("/setup".to_owned());
        }
    });

    let form = Credentials::new(String::new());
    let next =
        move || query.read_untracked().get("next").filter(|path| is_own_path(path)).unwrap_or_else(|| "/".to_owned());
    let submit = move || form.submit(move || go.run(next()));
    let leave = move |_| leave_for_provider(form.email.get(), &next(), form.submission);
    let text = crate::local::hub_or_engine(
        "Design, run and watch your data pipelines.",
        "This is an engine. Its administrator has an account of its own here.",
    );
    view! {
        <Doorway title="Sign in to Millrace" text on_submit=submit>
            {form.fields()}
            <SubmitButton busy=form.submission.busy>"Sign in"</SubmitButton>
            <Show when=move || status.with(|status| status.has_sso) == Some(true)>
                <button type="button" class="btn" title="It needs only your email address" on:click=leave>"Use single sign-on"</button>
            </Show>
        </Doorway>
    }
    .into_any()
}

/// Anyone can make a link with `next`, so it must not lead to another site.
fn is_own_path(path: &str) -> bool {
    let plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_~?=&".contains(c));
    plain && path.starts_with('/') && !path.starts_with("//")
}

#[component]
pub fn SessionEndedDialog(email: String) -> impl IntoView {
    let live = Live::expect();
    let ended = Memo::new(|_| api::session_ended().get());
    move || {
        let form = ended.get().then(|| Credentials::new(email.clone()))?;
        let (owner, other_way) = (email.clone(), untrack(|| elsewhere(email.clone(), live)));
        let submit = move || {
            let same_user = form.email.read().trim().eq_ignore_ascii_case(&owner);
            form.submit(move || carry_on(same_user, live));
        };
        let leave = || {
            api::session_ended().set(false);
            // A page load, so that the browser warns about unsaved work.
            let _ = window().location().assign(&sign_in_path());
        };
        Some(view! {
            <Dialog
                title="Your session has ended"
                description="Sign in again to carry on where you were."
                on_close=leave
                on_submit=submit
            >
                {form.fields()}
                {other_way}
                <DialogActions><SubmitButton busy=form.submission.busy>"Sign in"</SubmitButton></DialogActions>
            </Dialog>
        })
    }
}

fn carry_on(is_same_user: bool, live: Live) {
    if !is_same_user {
        return drop(window().location().reload());
    }
    api::session_ended().set(false);
    live.refresh_all();
}

/// Single sign-on leaves the page, so it is done in another tab.
fn elsewhere(email: String, live: Live) -> AnyView {
    let (status, submission, email) =
        (Remote::new(api::session::setup_status), Submission::default(), StoredValue::new(email));
    let check =
        move |_| submission.run(api::session::user(), move |user| carry_on(user.email == *email.read_value(), live));
    view! {
        <Show when=move || status.with(|status| status.has_sso) == Some(true)>
            <p class="muted">
                "Or " <a href="/sign-in" target="_blank">"use single sign-on in another tab"</a> ", and then "
                <button type="button" class="btn small" on:click=check>"Carry on"</button>
            </p>
            <ErrorBanner message=submission.message() />
        </Show>
    }
    .into_any()
}

#[derive(Clone, Copy)]
struct Credentials {
    email: RwSignal<String>,
    password: RwSignal<String>,
    submission: Submission,
}

impl Credentials {
    fn new(email: String) -> Self {
        Self { email: RwSignal::new(email), password: RwSignal::default(), submission: Submission::default() }
    }

    fn submit(self, done: impl FnOnce() + 'static) {
        let credentials = SignIn { email: self.email.get(), password: self.password.get() };
        self.submission.run(api::session::sign_in(&credentials), move |_| done());
    }

    fn fields(self) -> AnyView {
        let Self { email, password, submission } = self;
        view! {
            <TextField label="Email" value=email kind="email" autocomplete="username" required=true />
            <TextField label="Password" value=password kind="password" autocomplete="current-password" required=true />
            <ErrorBanner message=submission.message() />
        }
        .into_any()
    }
}
