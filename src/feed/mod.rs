//! Turns the files that people have into the values of a model's inputs, and says what it did to them.

mod array;
mod assign;
mod content;
mod expected;
mod input;
pub mod npy;
#[cfg(not(target_arch = "wasm32"))]
pub mod npz;
mod picture;
mod preprocessing;
mod seeded;
mod sound;
#[cfg(all(test, not(target_arch = "wasm32")))]
pub mod tests;
#[cfg(target_arch = "wasm32")]
pub mod values;

#[cfg(not(target_arch = "wasm32"))]
pub use assign::some_of;
pub use preprocessing::{ChannelOrder, Layout, Normalization, Preprocessing, Resize};

use crate::data::Data;
use crate::error::Error;
use crate::graph::TensorId;
use crate::passes::State;
use crate::tensor::{Array, EvalError, element_count};
use assign::Assigned;
use content::Content;
use input::{Input, Sizes, sizes_text};

const MAX_MADE: usize = 1 << 27;
const MAX_SEEDED_IN_ALL: usize = 1 << 29;

/// A file for an input.
#[derive(Clone)]
pub struct Feed {
    /// A position among the subgraph's inputs. Without one, an `.npz` feeds the inputs that it names, and any other
    /// file feeds the first suitable input that is left.
    pub input: Option<usize>,
    /// The file's name.
    pub name: String,
    pub source: FeedSource,
    pub preprocessing: Preprocessing,
}

#[derive(Clone)]
pub enum FeedSource {
    File(Data),
    /// A picture that a browser has decoded and turned upright.
    Pixels(Pixels),
}

/// Rows from the top, with four bytes for each pixel: red, green, blue and alpha.
#[derive(Clone)]
pub struct Pixels {
    pub width: usize,
    pub height: usize,
    pub rgba: std::rc::Rc<Vec<u8>>,
}

/// An input's value.
#[derive(Clone)]
pub struct Fed {
    pub tensor: TensorId,
    pub array: Array,
    /// The file that it came from. `None` for seeded values.
    pub file: Option<String>,
    /// What was done, in plain sentences.
    pub notes: Vec<String>,
    /// Present if it was made from a picture.
    pub frame: Option<Frame>,
}

/// How the first picture of an input lies in it.
#[derive(Clone, Copy)]
pub struct Frame {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub layout: Layout,
}

/// Why a file cannot feed an input, in sentences that do not name the file.
#[derive(Debug)]
struct Unusable(String);

type Result<T, E = Unusable> = std::result::Result<T, E>;

impl Unusable {
    fn because(cause: impl ToString) -> Unusable {
        Unusable(cause.to_string())
    }

    fn in_file(self, name: &str) -> Error {
        Error::wrong_call(format!("{name}: {}", self.0))
    }
}

impl From<EvalError> for Unusable {
    fn from(cause: EvalError) -> Unusable {
        Unusable(format!("The values cannot be made: {cause}."))
    }
}

impl From<std::io::Error> for Unusable {
    fn from(cause: std::io::Error) -> Unusable {
        Unusable(format!("The file cannot be read: {cause}."))
    }
}

fn unusable<T>(why: impl Into<String>) -> Result<T> {
    Err(Unusable(why.into()))
}

/// A value for each input of a subgraph that exists, in its order. Inputs without a feed get seeded values.
pub fn prepare(state: &State, subgraph: usize, feeds: &[Feed]) -> Result<Vec<Fed>, Error> {
    let inputs = Input::all(state, subgraph);
    let assigned = assign::assign(&inputs, feeds)?;
    fill(&inputs, &assigned, Sizes::default())
}

/// Like `prepare`, for two models, whose inputs may differ in order, type, quantization and layout. Both get the same
/// real numbers, as nearly as their types allow. The feeds' positions and names are those of the first model.
pub fn prepare_pair(models: [(&State, usize); 2], feeds: &[Feed]) -> Result<[Vec<Fed>; 2], Error> {
    let [mut first, mut second] = models.map(|(state, subgraph)| Input::all(state, subgraph));
    let twins = input::pair(&mut first, &mut second);
    let mut assigned = assign::assign(&first, feeds)?;
    let fed = fill(&first, &assigned, Sizes::of_twins(&first))?;
    let mut sizes = Sizes::default();
    for (input, twin) in second.iter().zip(&twins) {
        if let &Some(twin) = twin {
            sizes.bind(&input.dims, fed[twin].array.shape());
        }
    }
    let assigned: Vec<_> = twins.iter().map(|&twin| assigned[twin?].take()).collect();
    Ok([fed, fill(&second, &assigned, sizes)?])
}

fn fill(inputs: &[Input], assigned: &[Option<Assigned>], mut sizes: Sizes) -> Result<Vec<Fed>, Error> {
    // Files come first, since they decide the dynamic sizes of seeded inputs.
    let mut from_files = Vec::new();
    for (input, assigned) in inputs.iter().zip(assigned) {
        let made = |assigned: &Assigned| {
            from_file(input, assigned, &mut sizes).map_err(|cause| cause.in_file(&assigned.feed.name))
        };
        from_files.push(assigned.as_ref().map(made).transpose()?);
    }
    let unfed = inputs.iter().zip(assigned).filter(|(_, assigned)| assigned.is_none());
    let counts = unfed.filter_map(|(input, _)| made_count(&sizes.shape(&input.dims)).ok());
    if counts.fold(0, usize::saturating_add) > MAX_SEEDED_IN_ALL {
        let limit = format!("the limit of {MAX_SEEDED_IN_ALL} seeded values");
        return Err(Error::wrong_call(format!("The inputs are past {limit}.")));
    }
    let or_seeded = |(input, fed): (&Input, Option<Fed>)| match fed {
        Some(fed) => Ok(fed),
        None => {
            seeded::seeded(input, &sizes).map_err(|cause| cause.in_file(&format!("Input {}", input.label)))
        }
    };
    inputs.iter().zip(from_files).map(or_seeded).collect()
}

fn from_file(input: &Input, assigned: &Assigned, sizes: &mut Sizes) -> Result<Fed> {
    let (Feed { name, preprocessing, .. }, mut notes) = (assigned.feed, assigned.notes.clone());
    let mut frame = None;
    let array = match &assigned.content {
        // Bytes that the user wants normalized are pixels.
        Content::Array(array) if preprocessing.normalization.is_some() && takes_picture(input) => {
            picture::from_array(array, preprocessing, input, sizes, &mut frame, &mut notes)?
        }
        Content::Array(array) => array::fitted(array, input, sizes, &mut notes)?,
        Content::Raw(data) => {
            let array = array::from_raw(data, input, sizes, &mut notes)?;
            array::fitted(&array, input, sizes, &mut notes)?
        }
        Content::Picture(pixels) => {
            picture::fitted(pixels, preprocessing, input, sizes, &mut frame, &mut notes)?
        }
        Content::Sound(wav) => sound::fitted(wav, input, sizes, &mut notes)?,
    };
    sizes.bind(&input.dims, array.shape());
    Ok(Fed { tensor: input.id, array, file: Some(name.clone()), notes, frame })
}

/// The number of elements of an input that is made and not read, so that no file's size bounds it.
fn made_count(shape: &[usize]) -> Result<usize> {
    match element_count(shape) {
        Ok(count @ ..=MAX_MADE) => Ok(count),
        _ => unusable(format!(
            "{} is past the limit of {MAX_MADE} values that are made for an input.",
            sizes_text(shape)
        )),
    }
}

fn takes_picture(input: &Input) -> bool {
    picture::Form::of(input, None, &Sizes::default()).is_some()
}

/// A number as a sentence has it: to four digits, and without an exponent unless it is extreme.
pub fn short(number: impl Into<f64>) -> String {
    let rounded: f64 = format!("{:.3e}", number.into()).parse().unwrap_or(f64::NAN);
    if rounded == 0.0 || (1e-5..1e9).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}
