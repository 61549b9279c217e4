//! Creating and editing a subscription.

use leptos::prelude::*;
use millrace_protocol::{
    EventKind, NewSubscription, Subject, Subscription, SubscriptionAction, SubscriptionMail, Webhook,
};

use super::condition::ConditionForm;
use super::inputs::{chosen, lines, select, word};
use super::subscription_path;
use super::webhook::WebhookForm;
use crate::api::{self, Live, Submission};
use crate::kit::*;
use crate::page::use_go;

const EMAIL: &str = "email";
/// All but one are presets of a webhook.
const WAYS: [(&str, &str); 4] = [
    ("custom", "Call a webhook"),
    ("slack", "Post to Slack"),
    ("teams", "Post to Microsoft Teams"),
    (EMAIL, "Send e-mail"),
];

#[component]
pub fn SubscriptionDialog(edited: Option<Subscription>, on_close: Callback<()>) -> impl IntoView {
    let (live, go, submission) = (Live::expect(), use_go(), Submission::default());
    let (title, verb) = if edited.is_some() { ("Edit subscription", "Save") } else { ("New subscription", "Create") };
    let (id, name, event, condition, action) = match edited {
        Some(Subscription { id, name, event, condition, action, .. }) => (Some(id), name, event, condition, action),
        None => (None, String::new(), EventKind::default(), String::new(), SubscriptionAction::Webhook(Box::default())),
    };
    let (way, webhook, mail) = match action {
        SubscriptionAction::Webhook(webhook) => (word(webhook.preset), *webhook, SubscriptionMail::default()),
        SubscriptionAction::Email(mail) => (EMAIL.to_owned(), Webhook::default(), mail),
    };
    let [name, event_word, way, to, subject, body] =
        [name, word(event), way, mail.to.join(", "), mail.subject, mail.body].map(RwSignal::new);
    let event = Memo::new(move |_| chosen::<EventKind>(event_word));
    let (condition, webhook) = (ConditionForm::new(&condition, event), WebhookForm::new(webhook));
    let submit = move || {
        let action = match *way.read() == EMAIL {
            true => {
                let to = to.read().split([',', ';', ' ']).filter(|it| !it.is_empty()).map(str::to_owned).collect();
                SubscriptionAction::Email(SubscriptionMail { to, subject: subject.get(), body: body.get() })
            }
            false => SubscriptionAction::Webhook(Box::new(webhook.webhook(chosen(way)))),
        };
        let new = NewSubscription { name: name.get(), event: event.get(), condition: condition.text(), action };
        let is_new = id.is_none();
        submission.run(api::subscriptions::save(id.as_deref(), &new), move |saved| match is_new {
            true => go.run(subscription_path(&saved.id)),
            false => {
                live.refresh(Subject::Subscription);
                on_close.run(());
            }
        });
    };
    let error = move |field| submission.field_error(field);
    let action = move || {
        match way.get() == EMAIL {
        true => view! {
            <TextField label="Recipients" value=to required=true placeholder="ops@example.com, ann@example.com" error=error("action.to") />
            <TextField label="Subject" value=subject placeholder="{{SUMMARY}}" error=error("action.subject") />
            {lines("Body", body, "A summary, a link and all of the event’s values", error("action.body"))}
        }
        .into_any(),
        false => webhook.fields(chosen(way), submission),
    }
    };
    let names = move || {
        event.get().names().into_iter().map(|name| view! { <li>{format!("{{{{{name}}}}}")}</li> }).collect_view()
    };
    let events: Vec<_> = EventKind::ALL.iter().map(|kind| (word(kind), kind.label().to_owned())).collect();
    view! {
        <Dialog title description="You are told only of what you may read." wide=true on_close on_submit=submit>
            <div class="field-pairs">
                <TextField label="Name" value=name required=true error=error("name") />
                <SelectField label="Event" value=event_word options=events />
                {select("Action", way, &WAYS)}
                {condition.mode_field()}
            </div>
            {condition.fields(submission)}
            {action}
            <div class="event-values">
                <p class="muted">"This event’s values. Each is escaped for the place where you write it."</p>
                <ul aria-label="Values">{names}</ul>
            </div>
            <DialogActions on_cancel=on_close>
                <ErrorBanner message=submission.message() />
                <SubmitButton busy=submission.busy>{verb}</SubmitButton>
            </DialogActions>
        </Dialog>
    }
    .into_any()
}
