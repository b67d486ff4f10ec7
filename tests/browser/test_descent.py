"""The descent explorer, held to real Keras and driven as a reader would drive it."""

import itertools
import json
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import keras
import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PAGE = "play/descent/"
PHONE = {"viewport": {"width": 375, "height": 800}, "has_touch": True}
POINTS = [[0.31, 2.6], [1.17, 3.05], [2.3, 8.6], [3.24, 11.41], [4.2, 14.2], [4.63, -3.0]]
KERAS_OPTIMIZERS = {
    "sgd": keras.optimizers.SGD,
    "momentum": lambda rate: keras.optimizers.SGD(rate, momentum=0.9),
    "adam": keras.optimizers.Adam,
}
ARRIVES = """(m, state) => {
    const problem = new m.Problem(state);
    return problem.descend(state)[state.step].every((v, i) => Math.abs(v - problem.ols[i]) < 1e-3);
}"""


@pytest.fixture
def explore(visit):
    """Reduced motion makes a preset jump to its last step."""

    def open_explorer(query="", **options):
        return visit(PAGE + query, **{"reduced_motion": "reduce", **options})

    return open_explorer


@pytest.fixture
def float64():
    """Keras in float64. Its settings are put back afterwards, whatever a script does to them."""
    floatx, policy = keras.config.floatx(), keras.config.dtype_policy()
    keras.config.set_floatx("float64")
    keras.config.set_dtype_policy("float64")
    yield
    keras.config.set_floatx(floatx)
    keras.config.set_dtype_policy(policy)


def call(page, module, function, argument=None):
    """Evaluate `function(module, argument)` in the page."""
    source = f"async x => ({function})(await import('../../widgets/descent/{module}.js'), x)"
    return page.evaluate(source, argument)


def path_of(page, state):
    """The weights at the start and after each step, up to the state's."""
    descend = "(m, s) => JSON.stringify(new m.Problem(s).descend(s).slice(0, s.step + 1))"
    return np.array(json.loads(call(page, "model", descend, state)), float)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def copy(page, button):
    press(page, button)
    expect(page.locator("[data-part=copied]")).to_contain_text(re.compile("copied", re.I))
    return page.evaluate("navigator.clipboard.readText()")


def state_of(page):
    return call(page, "url", "(m, q) => m.fromQuery(q)", urlsplit(copy(page, "Copy link")).query)


def table(page):
    """Slope, intercept and loss: the neuron's, then those of OLS."""
    cells = page.locator(".readout tbody td").all_inner_texts()
    return np.array([float(cell.replace("−", "-")) for cell in cells]).reshape(2, 3)


def keras_path(state):
    x, y = np.transpose(state["points"])
    X = ((x - x.mean()) / x.std() if state["scale"] else x)[:, None]
    penalty = keras.regularizers.L2(state["l2"])
    layer = keras.layers.Dense(1, kernel_initializer="zeros", kernel_regularizer=penalty)
    model = keras.Sequential([keras.Input((1,)), layer])
    model.compile(KERAS_OPTIMIZERS[state["optimizer"]](state["rate"]), state["loss"])
    path = [[0.0, 0.0]]
    for _ in range(state["step"]):
        model.train_on_batch(X, y)
        path.append([weights.item() for weights in model.get_weights()])
    return path


@pytest.mark.usefixtures("float64")
def test_paths_are_those_of_keras(explore):
    page = explore()
    extras = [{"l2": 0, "scale": False}, {"l2": 0.2, "scale": True}]
    for optimizer, loss, extra in itertools.product(KERAS_OPTIMIZERS, ["mse", "mae"], extras):
        state = {"optimizer": optimizer, "loss": loss, **extra}
        state |= {"points": POINTS, "rate": 0.06, "step": 80}
        np.testing.assert_allclose(
            path_of(page, state), keras_path(state), rtol=0, atol=1e-5, err_msg=str(state)
        )


@pytest.mark.usefixtures("float64")
@pytest.mark.parametrize(
    "query",
    [
        "?preset=recipe&step=200",
        "?preset=divergence&optimizer=momentum&l2=2&rate=1&step=4",
        "?preset=fix&loss=mae&step=200",  # from exactly zero, its line would touch a point
    ],
)
def test_the_copied_script_prints_what_is_on_screen(explore, capsys, query):
    page = explore(query)
    script, namespace = copy(page, "Copy as Keras"), {}
    keras.config.set_floatx("float32")  # as a reader has it
    keras.config.set_dtype_policy("float32")
    exec(script, namespace)
    printed = [line.split()[1:] for line in capsys.readouterr().out.splitlines()[1:]]
    shown = table(page)
    rounding = np.where(np.abs(shown) < 1e5, 1.01e-4, 0.005 * np.abs(shown))
    assert np.all(np.abs(np.array(printed, float) - shown) <= rounding)
    state = state_of(page)
    path = path_of(page, state)
    np.testing.assert_allclose(namespace["path"], path, rtol=0, atol=1e-5)


def test_presets_do_what_their_names_say(explore):
    page = explore()

    def choose(name, verdict):
        press(page, name)
        expect(page.locator(".verdict")).to_contain_text(verdict)
        expect(page.get_by_role("button", pressed=True)).to_have_text(name)
        state = state_of(page)
        x, y = np.transpose(state["points"])
        ols = np.polyfit(x, y, 1)
        np.testing.assert_allclose(table(page)[1, :2], ols, atol=1e-4)
        path = path_of(page, state)
        losses = np.mean((path[:, :1] * x + path[:, 1:] - y) ** 2, axis=1)
        return state, path, losses, np.abs(table(page)[0, :2] - ols).max()

    def arrives(state):
        return call(page, "model", ARRIVES, state)

    recipe, _, losses, gap = choose("The recipe falls short", "Not there yet")
    assert recipe["optimizer"] == "adam"
    assert recipe["rate"] == pytest.approx(float(keras.optimizers.Adam().learning_rate))
    assert np.all(np.diff(losses) < 0) and gap > 1
    assert arrives({**recipe, "rate": 0.1})

    divergence, _, losses, _ = choose("Divergence", "Diverging")
    assert np.all(np.diff(losses) > 0) and losses[-1] > 5 * losses[0]
    assert arrives({**divergence, "rate": 0.1, "step": 1000})

    valley, path, losses, gap = choose("A narrow valley", "Not there yet")
    assert np.linalg.cond(np.vander(np.array(valley["points"])[:, 0], 2)) ** 2 > 500
    moves = np.diff(path[:10, 0])
    assert np.all(moves[1:] * moves[:-1] < 0), "it zigzags"
    assert np.all(np.diff(losses) < 0) and gap > 1
    assert arrives({**valley, "optimizer": "momentum", "step": 1000})

    fix, _, _, gap = choose("The fix", "Arrived at OLS")
    assert fix == {**valley, "scale": True} and gap < 0.001
    assert arrives({**fix, "rate": 0.5, "step": 1})


def test_the_lowest_point_and_the_rate_limit_are_true(explore):
    page = explore()
    x, y = np.transpose(POINTS)
    w, b = np.meshgrid(np.linspace(-1, 4, 300), np.linspace(0, 8, 300))
    for (loss, cost), l2 in itertools.product({"mse": np.square, "mae": np.abs}.items(), [0, 0.5]):
        state = {"points": POINTS, "loss": loss, "l2": l2, "scale": False}
        best_w, best_b = call(page, "model", "(m, s) => new m.Problem(s).lowest", state)
        grid = cost(w[..., None] * x + b[..., None] - y).mean(axis=-1) + l2 * w**2
        assert cost(best_w * x + best_b - y).mean() + l2 * best_w**2 <= grid.min() + 1e-8
    for optimizer in ["sgd", "momentum"]:
        state = {"points": POINTS, "loss": "mse", "l2": 0.5, "scale": False, "optimizer": optimizer}
        limit = call(page, "model", "(m, s) => new m.Problem(s).rateLimit(s)", state)
        rates = [0.99 * limit, 1.01 * limit]
        below, above = (path_of(page, {**state, "rate": rate, "step": 1000}) for rate in rates)
        assert np.abs(below[-1]).max() < 10 and np.abs(above[-1]).max() > 1e6


def test_step_play_and_pause(explore):
    page = explore("?preset=valley")
    steps = page.get_by_role("slider", name="Steps")
    press(page, "Rewind")
    assert table(page)[0, :2].tolist() == [0, 0]
    press(page, "Step")
    expect(steps).to_have_value("1")
    steps.fill("995")
    press(page, "Play")
    expect(steps).to_have_value("1000")
    # Both clicks fall in one task, so that no frame can pass between them.
    label = page.get_by_role("button", name="Play", exact=True).evaluate(
        "b => { b.click(); const label = b.textContent; b.click(); return label; }"
    )
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert label == "Pause"
    expect(steps).to_have_value("0")


def test_edits_by_mouse_and_keyboard_survive_in_the_address(explore):
    page = explore("?preset=fix")
    before = state_of(page)["points"]
    page.get_by_role("button", name="Point 2:").hover()
    page.mouse.down()
    page.mouse.move(0, 0, steps=3)
    page.mouse.up()
    page.get_by_role("button", name="Point 1:").focus()
    for key in ["ArrowUp", "ArrowLeft"]:
        page.keyboard.press(key)
    page.get_by_role("radio", name="SGD").press("ArrowRight")
    page.get_by_role("radio", name="MAE").check()
    page.get_by_role("checkbox", name="Standardise x").press("Space")
    page.get_by_role("slider", name="Learning rate").press("ArrowLeft")
    page.get_by_role("slider", name="L2 penalty").press("ArrowRight")
    press(page, "Remove last point")
    assert state_of(page) == {
        "points": [[3.0, 5.4], [0, 20], *before[2:-1]],
        "optimizer": "momentum",
        "loss": "mae",
        "scale": False,
        "rate": 0.04,
        "l2": 0.01,
        "step": 100,
    }
    expect(page).to_have_url(copy(page, "Copy link"))
    shown = table(page)
    page.reload()
    np.testing.assert_array_equal(table(page), shown)


def test_a_finger_drags_a_point_and_not_the_page(explore):
    page = explore(**PHONE)
    point = page.get_by_role("button", name="Point 1:")
    point.scroll_into_view_if_needed()
    box, scrolled = point.bounding_box(), page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), ("touchMove", 30), ("touchMove", 60)]:
        finger = {"x": box["x"] + 16, "y": box["y"] + 16 - rise}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(point).to_have_accessible_name(re.compile(r"x 0\.3, y 1\d"))
    assert page.evaluate("scrollY") == scrolled


def test_an_outlier_pulls_mse_and_not_mae(explore):
    page = explore("?preset=fix&step=1000")
    slope = table(page)[0, 0]
    press(page, "Add an outlier")
    assert abs(table(page)[0, 0] - slope) > 2
    page.get_by_role("radio", name="MAE").check()
    assert abs(table(page)[0, 0] - slope) < 0.6


def test_the_points_always_define_a_line(explore):
    page = explore("?points=1*1_1*2_1.1*3")
    expect(page.get_by_role("button", name="Remove last point")).to_be_disabled()
    page.get_by_role("button", name="Point 3:").press("ArrowLeft")
    assert state_of(page)["points"] == [[1, 1], [1, 2], [1.1, 3]]
    add = page.get_by_role("button", name="Add an outlier")
    add.evaluate("button => { for (let i = 0; i < 40; i++) button.click(); }")
    expect(page.locator(".point")).to_have_count(30)
    expect(add).to_be_disabled()


def test_bad_addresses_fall_back(explore):
    markup = "<img src=x onerror=console.error(1)>"
    page = explore()
    default, script = state_of(page), copy(page, "Copy as Keras")
    fields = [*parse_qs(urlsplit(copy(page, "Copy link")).query), "preset"]
    values = [
        "",
        "NaN",
        "Infinity",
        "-1",
        "1e9",
        "999999",
        "0x10",
        "__proto__",
        "1\nexit()",
        markup,
    ]
    queries = [urlencode({field: value}) for field in fields for value in values]
    queries += ["%", "%E0%A4%A", "&&==", "step=1.5", "rate=0", "points=1*1_2*2"]
    queries += ["points=1*1_1*2_1*3", "points=1*1_2*NaN_3*3", "points=1*1_2*2_3*3*3"]
    queries += ["points=1*1" + "_2*2" * count for count in (30, 100_000)]
    read = "(m, queries) => JSON.stringify(queries.map(m.fromQuery))"
    states = json.loads(call(page, "url", read, queries))
    assert [query for query, state in zip(queries, states, strict=True) if state != default] == []
    page = explore("?" + urlencode(dict.fromkeys(fields, markup)))
    assert copy(page, "Copy as Keras") == script
    assert "onerror" not in page.locator("#descent").inner_html()


def test_overflow_is_reported(explore):
    page = explore("?preset=valley&rate=2&step=1000")
    expect(page.locator("[data-part=neuronRow] td")).to_have_text(["overflow"] * 3)
    expect(page.locator(".verdict")).to_contain_text("Diverging")


@pytest.mark.parametrize("options", [{"color_scheme": "light"}, {"color_scheme": "dark", **PHONE}])
def test_accessible_and_no_wider_than_the_screen(explore, options):
    page = explore("?preset=valley&loss=mae&l2=0.1", **options)
    page.get_by_text("The Keras script").click()
    results = Axe().run(page, context="#descent")
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_no_dead_controls_without_javascript(explore):
    page = explore(java_script_enabled=False)
    expect(page.locator("article").locator("button, input")).to_have_count(0)
    expect(page.locator("article img:visible")).to_have_count(1)
    assert "needs JavaScript" in page.locator("article").inner_text()
