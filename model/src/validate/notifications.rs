//! A pipeline's own notifications, as far as the form's general checks do not reach.

use serde_json::Value;

use super::Validator;
use crate::notifications::{
    self, MAX_RECIPIENTS, MAX_WEBHOOKS, Occasion, check_placeholders, text_of, with_parameters,
};
use crate::secrets::{LEFT_OUT, referenced_id};
use crate::{Settings, codes};

impl Validator<'_> {
    pub(super) fn check_notifications(&mut self) {
        if self.pipeline.notifications.is_empty() {
            return;
        }
        self.check_fields("notifications.", &notifications::fields(), &self.pipeline.notifications);
        for occasion in Occasion::ALL {
            for (place, entry) in self.entries(occasion.emails(), MAX_RECIPIENTS) {
                let is_address = |text: &str| text.split_once('@').is_some_and(|(a, b)| !a.is_empty() && !b.is_empty());
                self.check_filled(&place, entry.as_str().unwrap_or_default(), |text| match text {
                    _ if text.is_empty() || is_address(text) && !text.contains([' ', ',', ';', '\n']) => Ok(()),
                    _ => Err("Write one e-mail address, such as ops@example.com.".to_owned()),
                });
            }
            for (place, entry) in self.entries(occasion.webhooks(), MAX_WEBHOOKS) {
                entry.as_object().into_iter().for_each(|webhook| self.check_webhook(&place, occasion, webhook));
            }
        }
    }

    fn check_webhook(&mut self, place: &str, occasion: Occasion, webhook: &Settings) {
        let (fields, names) = (occasion.webhook_fields(), occasion.names());
        self.check_filled(&format!("{place}.url"), &text_of(&fields, webhook, "url"), |url| match url {
            _ if url.is_empty() || url == LEFT_OUT || referenced_id(url).is_some() => Ok(()),
            _ if url.starts_with("http://") || url.starts_with("https://") => check_placeholders(url, &names),
            _ => Err("The URL must begin with https:// or http://.".to_owned()),
        });
        let body = text_of(&fields, webhook, "body");
        self.check_filled(&format!("{place}.body"), &body, |body| check_placeholders(body, &names));
        for name in ["content_type", "username", "password"] {
            self.check_filled(&format!("{place}.{name}"), &text_of(&fields, webhook, name), |_| Ok(()));
        }
        for (at, header) in webhook.get("headers").and_then(Value::as_array).into_iter().flatten().enumerate() {
            let (place, value) = (format!("{place}.headers[{at}].value"), header["value"].as_str().unwrap_or_default());
            self.check_filled(&place, value, |value| check_placeholders(value, &names));
        }
    }

    /// Those of a list, each with its place.
    fn entries(&mut self, list: &str, most: usize) -> Vec<(String, Value)> {
        let (place, entries) = (format!("notifications.{list}"), self.pipeline.notified(list));
        if entries.len() > most {
            self.issue(Some(&place), codes::BAD_VALUE, format!("There can be at most {most} of these."));
        }
        entries.into_iter().enumerate().map(|(at, entry)| (format!("{place}[{at}]"), entry)).collect()
    }

    /// Judges a text as it is with its parameters put in, unless it has been found at fault already.
    fn check_filled(&mut self, place: &str, text: &str, check: impl Fn(&str) -> Result<(), String>) {
        let is_reported = self.verdict.issues.iter().any(|issue| issue.field.as_deref() == Some(place));
        let filled = with_parameters(text, &self.pipeline.parameters, str::to_owned);
        if let (false, Err(message)) = (is_reported, filled.and_then(|text| check(&text))) {
            self.issue(Some(place), codes::BAD_VALUE, message);
        }
    }
}
