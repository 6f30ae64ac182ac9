use std::fmt::{self, Display};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A result whose error is fit to show to a user.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that was read.
#[derive(Debug)]
pub struct Source {
    /// The file, or for other texts a name for them.
    pub path: PathBuf,
    pub text: String,
    /// What the paths written in it are relative to.
    pub folder: PathBuf,
}

impl Source {
    /// A shared text, whose paths are relative to its own.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Arc<Self> {
        let path = path.into();
        Arc::new(Self { folder: path.parent().unwrap_or(Path::new("")).into(), path, text: text.into() })
    }

    /// A range of the text's bytes.
    pub fn at(self: &Arc<Self>, span: Range<usize>) -> Origin {
        Origin { source: self.clone(), span }
    }

    /// A slice of the text.
    pub fn of(self: &Arc<Self>, part: &str) -> Origin {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.at(start..start + part.len())
    }
}

/// Where something was written.
#[derive(Clone)]
pub struct Origin {
    source: Arc<Source>,
    span: Range<usize>,
}

impl Origin {
    /// An error in what was written here.
    pub fn error(&self, message: impl Display) -> Error {
        Error::new(message).or_at(self)
    }

    /// Whether two are the same place.
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.span == other.span
    }

    /// A path that was written here, which may use backslashes.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.source.folder.join(path.replace('\\', "/"))
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{:?}", self.source.path.display(), self.span)
    }
}

/// What went wrong, where, and what might mend it.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone, Default)]
struct Details {
    message: String,
    origin: Option<Origin>,
    help: Option<String>,
    /// A name that is not known, and those that are.
    unknown: Option<(String, Vec<String>)>,
}

impl Error {
    /// An error with no place in a text.
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
    }

    /// An error about a whole file.
    pub fn in_file(path: &Path, message: impl Display) -> Self {
        Self::new(format!("{}: {message}", path.display()))
    }

    /// A `kind` of name that is not among those `known`.
    pub fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl Display>) -> Self {
        let mut error = Self::new(format!("unknown {kind} `{name}`"));
        error.0.unknown = Some((name.into(), known.into_iter().map(|name| name.to_string()).collect()));
        error
    }

    /// Gives it a place, unless it has one.
    pub fn or_at(mut self, origin: &Origin) -> Self {
        self.0.origin.get_or_insert_with(|| origin.clone());
        self
    }

    /// What went wrong, without its place or advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Says which of several things it is about.
    pub fn about(mut self, subject: impl Display) -> Self {
        self.0.message = format!("{subject}: {}", self.0.message);
        self
    }

    /// Adds advice.
    pub fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// If it is about an unknown name that is here, adds to the names that it suggests, and says what
    /// refused it.
    pub(super) fn also_known(
        mut self,
        is_here: impl Fn(&str) -> bool,
        names: &[&str],
        owner: Option<String>,
    ) -> Self {
        if let Some((_, known)) = self.0.unknown.as_mut().filter(|(name, _)| is_here(name)) {
            known.extend(names.iter().map(|name| name.to_string()));
            self.0.message.extend(owner.map(|owner| format!(" for {owner}")));
        }
        self
    }

    fn suggestion(&self) -> Option<String> {
        const MOST_LISTED: usize = 24;
        let (name, known) = self.0.unknown.as_ref()?;
        let likeness = |other: &String| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
        match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(nearest)
                if likeness(nearest) > 0.8 || known.len() > MOST_LISTED && likeness(nearest) > 0.6 =>
            {
                Some(format!("did you mean `{nearest}`?"))
            }
            Some(_) if known.len() <= MOST_LISTED => {
                Some(format!("expected one of `{}`", known.join("`, `")))
            }
            _ => None,
        }
    }

    /// The message with the offending text, as an error or a warning, with a terminal's colours.
    pub fn styled(&self, is_warning: bool) -> String {
        self.render(if is_warning { Level::WARNING } else { Level::ERROR }, &Renderer::styled())
    }

    fn render(&self, level: Level, renderer: &Renderer) -> String {
        let mut group = Group::with_title(level.primary_title(&self.0.message));
        if let Some(Origin { source, span }) = &self.0.origin {
            // One line shows the place, where a whole table or element would bury it.
            let start = source.text.floor_char_boundary(span.start);
            let line =
                source.text[start..source.text.floor_char_boundary(span.end.max(start))].lines().next();
            let span = start..start + line.map_or(0, str::len);
            let snippet = Snippet::source(&source.text).path(source.path.display().to_string());
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        let advice = self.suggestion().into_iter().chain(self.0.help.clone());
        let group = group.elements(advice.map(|advice| Level::HELP.message(advice)));
        renderer.render(&[group])
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(Level::ERROR, &Renderer::plain()))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message)
    }

    fn unknown_variant(name: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("choice", name, known)
    }

    fn unknown_field(name: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", name, known)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::new(format!("the key `{name}` is missing"))
    }

    fn invalid_type(found: serde::de::Unexpected, expected: &dyn serde::de::Expected) -> Self {
        let expected = match expected.to_string() {
            name if name.starts_with("struct") => "a table".into(),
            name if ["u32", "u64", "usize"].contains(&&*name) => "a whole number".into(),
            name if name == "a sequence" => "a list in [ ]".into(),
            name if name == "f64" => "a number".into(),
            name => name,
        };
        let found = match found {
            serde::de::Unexpected::Map => "a table".into(),
            serde::de::Unexpected::Seq => "a list".into(),
            found => found.to_string(),
        };
        Self::new(format!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: serde::de::Unexpected, _: &dyn serde::de::Expected) -> Self {
        Self::new(format!("{found} is out of range"))
    }
}
