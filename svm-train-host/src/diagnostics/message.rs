//! Sentences that refer to settings without spelling them, so that each front end can use its own names.

use super::Setting;
use std::fmt;

/// Text in which settings are still unnamed. `Display` gives them this library's names.
///
/// ```
/// use svm_train_host::{Options, Trainer};
///
/// let error = Trainer::new(Options { nu: Some(2.0), ..Options::default() }).err().unwrap();
/// assert!(error.to_string().starts_with("`nu` 2 is out of range"));
/// let shouted = error.message().worded(|setting| setting.name().to_uppercase());
/// assert!(shouted.starts_with("NU 2 is out of range"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Text(String),
    Setting(Setting),
}

impl Message {
    /// The text, with each setting as `name` calls it.
    pub fn worded<T: AsRef<str>>(&self, name: impl Fn(Setting) -> T) -> String {
        let mut words = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => words += text,
                Part::Setting(setting) => words += name(*setting).as_ref(),
            }
        }
        words
    }

    pub(crate) fn and(mut self, more: impl Into<Self>) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worded(|setting| format!("`{}`", setting.name())))
    }
}

impl serde::Serialize for Message {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        Self(vec![Part::Setting(setting)])
    }
}

impl From<&Message> for Message {
    fn from(message: &Message) -> Self {
        message.clone()
    }
}

/// Makes a [`Message`] of parts. A string is formatted as by `format!`, a bare name is a
/// [`Setting`], and an expression in parentheses is anything that converts to a message:
/// `message!["no column `{name}`, which ", Label, " names; ", (hint)]`.
macro_rules! message {
    (@part $text:literal) => { std::fmt::format(format_args!($text)) };
    (@part $setting:ident) => { $crate::diagnostics::Setting::$setting };
    (@part ($value:expr)) => { $value };
    ($($part:tt),+ $(,)?) => {
        $crate::diagnostics::Message::default()$(.and($crate::diagnostics::message!(@part $part)))+
    };
}
pub(crate) use message;

/// Defines an enum whose variants carry their values, each beside its [`message!`].
macro_rules! worded {
    ($(#[$doc:meta])* pub enum $name:ident {
        $($variant:ident $({ $($field:ident: $type:ty),+ })? => [$($part:tt),+],)+
    }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "its message says what each variant and field means")]
        pub enum $name {
            $($variant $({ $($field: $type),+ })?),+
        }

        impl $name {
            /// The cause and, where there is one, the remedy.
            pub fn message(&self) -> $crate::diagnostics::Message {
                match self {
                    $(Self::$variant $({ $($field),+ })? => $crate::diagnostics::message![$($part),+]),+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.message().fmt(f)
            }
        }
    };
}
pub(crate) use worded;
