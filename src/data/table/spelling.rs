//! How numbers, missing cells, truth values and names are written.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// Whole numbers from here on lose digits as floats.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;
/// Sums of larger numbers could overflow.
pub const LARGEST: f64 = 1e290;
/// Stands for a workbook's formula that has no stored value.
pub const UNCALCULATED: &str = "#UNCALCULATED!";
pub const RECALCULATE: &str = "open the workbook in a spreadsheet program, recalculate it and save it";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Notation {
    pub decimal_comma: bool,
    /// Digits may be grouped in threes. Only a stated decimal mark makes `1,234` unambiguous.
    pub grouped: bool,
}

impl Notation {
    pub const POINT: Self = Self { decimal_comma: false, grouped: false };
    pub const COMMA: Self = Self { decimal_comma: true, grouped: false };

    #[inline]
    pub fn number(self, text: &str) -> Option<f64> {
        let plain = if self == Self::POINT { fast_float2::parse(text).ok() } else { None };
        // Adding zero turns -0 into 0.
        plain.or_else(|| self.respelled(text)).filter(|number| number.abs() <= LARGEST).map(|number| number + 0.0)
    }

    /// Leaves out codes and whole numbers too long for a float, which as identifiers or categories must stay apart.
    #[inline]
    pub fn exact_number(self, text: &str) -> Option<f64> {
        self.number(text).filter(|number| (*number < FIRST_INEXACT || !is_digits(text)) && !is_code(text))
    }

    fn respelled(self, text: &str) -> Option<f64> {
        const MINUS: char = '\u{2212}';
        if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '+' | '.' | ',' | MINUS)) {
            return None;
        }
        let (mark, other) = if self.decimal_comma { (',', '.') } else { ('.', ',') };
        let separators = [other, ' ', '\'', '\u{a0}', '\u{202f}'];
        let whole = text.split(mark).next().unwrap_or(text);
        if text.contains(separators)
            && !(self.grouped && is_grouped(whole, &separators) && !text[whole.len()..].contains(separators))
        {
            return None;
        }
        let mut plain = String::with_capacity(text.len());
        plain.extend(text.chars().filter(|c| !separators.contains(c)).map(|c| match c {
            MINUS => '-',
            ',' => '.',
            _ => c,
        }));
        fast_float2::parse(plain).ok()
    }
}

pub fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// One comparison, since a branch on the first digit alone could not be predicted.
#[inline]
pub fn has_leading_zero(text: &[u8]) -> bool {
    text.first_chunk().is_some_and(|&two| u16::from_be_bytes(two).wrapping_sub(u16::from_be_bytes(*b"00")) < 10)
}

/// A whole number with a leading zero, such as `007`.
#[inline]
pub fn is_code(text: &str) -> bool {
    has_leading_zero(text.as_bytes()) && is_digits(text)
}

/// The zeros that end a fraction: one for `1.10`, and none for `1.0` or `10`.
pub fn trailing_zeros(text: &str, notation: Notation) -> u8 {
    let zeros = text.len() - text.trim_end_matches('0').len();
    let is_fraction =
        || !text.contains(['e', 'E']) && notation.number(text).is_some_and(|number| number.fract() != 0.0);
    if zeros > 0 && is_fraction() { u8::try_from(zeros).unwrap_or(u8::MAX) } else { 0 }
}

/// Whether `text` is digits in groups of three, such as `12,345`.
pub fn is_grouped(text: &str, separators: &[char]) -> bool {
    let Some((first, rest)) = text.trim_start_matches(['-', '+', '\u{2212}']).split_once(separators) else {
        return false;
    };
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && rest.split(separators).all(|group| group.len() == 3 && is_digits(group))
}

fn is_one_of(text: &str, spellings: &[&str]) -> bool {
    spellings.iter().any(|spelling| text.eq_ignore_ascii_case(spelling))
}

/// Means a missing cell in any column.
pub fn is_missing(text: &str) -> bool {
    is_one_of(text, &["", "?", "n/a", "nan", "-nan", "null", "<na>", "\\n", "#n/a", "#na"])
}

/// Means a missing cell among numbers. Among text, `NA` can be a region and `None` an answer.
pub fn may_be_missing(text: &str) -> bool {
    is_missing(text)
        || is_one_of(text, &["na", "n.a.", "none", "nil", "missing", "-", "--", "\u{2013}", "\u{2014}", "."])
}

pub fn truth(text: &str) -> Option<bool> {
    if is_one_of(text, &["true", "yes", "t", "y", "true.", "yes."]) {
        return Some(true);
    }
    is_one_of(text, &["false", "no", "f", "n", "false.", "no."]).then_some(false)
}

/// `12%`, `$5`, `1,234`, `3 kg`, `EUR 1.50`: a number with something around it.
pub fn is_quantity(text: &str) -> bool {
    let has_decimals = |word: &str| word.contains(['.', ',']) && starts_with_digit(word);
    starts_with_digit(text) || text.split(' ').any(has_decimals)
}

fn starts_with_digit(text: &str) -> bool {
    text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric)
}

/// `2024-01-31`, `31.1.24`, `Jan 31, 2024`, `12:30`
pub fn is_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let digits = |part: &&str| (1..=4).contains(&part.len()) && is_digits(part);
    let start = text.split([' ', 'T']).next().unwrap_or(text);
    let numbers_around = |separator| start.split(separator).take_while(digits).count();
    let words = || text.split([' ', '-', '/', ',']);
    let is_month = |word: &str| word.get(..3).is_some_and(|start| is_one_of(start, &MONTHS));
    ['-', '/', '.'].into_iter().any(|separator| numbers_around(separator) == 3)
        || numbers_around(':') >= 2
        || (words().any(is_month) && words().filter(digits).count() >= 2)
}

/// A cell without its padding.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'#'..=b'~', .., b'#'..=b'~'] | [b'#'..=b'~'] => text,
        _ => {
            let text = text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}'));
            // The CSV parser keeps the quotes of a cell that starts with a space.
            text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
        }
    }
}

/// One form for text that reads the same: accents composed, and single spaces between words.
pub fn canonical(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ") {
        return text.into();
    }
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect::<String>().into()
}

/// Equal for texts that differ only in letter case, letter width or the `ignored` characters.
pub fn loose(text: &str, ignored: &[char]) -> String {
    text.nfkc().flat_map(char::to_lowercase).filter(|c| !ignored.contains(c)).collect()
}

/// Equal for the spellings of one value: `female`, `FEMALE` and `female.`.
pub fn folded(text: &str) -> String {
    let is_long = |bare: &&str| bare.chars().count() >= SHORTEST_WORD || is_word(bare);
    let bare = text.strip_suffix('.').filter(is_long).unwrap_or(text);
    let is_separator = |c: char| !c.is_alphanumeric();
    let mut folded = String::with_capacity(bare.len());
    for piece in bare.split_inclusive(is_separator) {
        match is_word(piece.trim_end_matches(is_separator)) {
            true if piece.is_ascii() => folded.extend(piece.chars().map(|c| c.to_ascii_lowercase())),
            // By way of capitals, so that `STRASSE` meets `Straße`.
            true => folded += &loose(&piece.to_uppercase(), &[]),
            false => folded += piece,
        }
    }
    folded
}

const SHORTEST_WORD: usize = 3;

/// Its letter case means nothing, unlike that of the units `mW` and `MBps` or the genotypes `Aa` and `aabb`.
fn is_word(text: &str) -> bool {
    let letters = text.trim_end_matches(char::is_numeric);
    let is_genotype = letters.as_bytes().chunks(2).all(|pair| matches!(pair, [a, b] if a.eq_ignore_ascii_case(b)));
    let is_long = letters.chars().count() >= SHORTEST_WORD || letters.eq_ignore_ascii_case("no");
    let has_plain_case = !letters.chars().skip(1).any(char::is_uppercase) || !letters.chars().any(char::is_lowercase);
    is_long && has_plain_case && letters.chars().all(char::is_alphabetic) && !is_genotype
}

/// The shortest text that reads back exactly, with no `.0`.
pub fn number_text(number: f64) -> String {
    zmij::Buffer::new().format(number).trim_end_matches(".0").to_owned()
}
