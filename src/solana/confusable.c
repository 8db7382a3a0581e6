#include "solana/confusable.h"
#include "base/string.h"
#include <uchar.h>
#include <utf8proc.h>

enum { MAX_DECOMPOSED_LENGTH = 18 };

/* The characters that Unicode 15's confusables data (UTS #39) maps to one Latin letter, and small
 * capitals. Those that compatibility decomposition already maps are omitted. */
static const struct {
    char letter;
    const char32_t *code_points;
} confusables[] = {
    {'a', U"\u0251\u0386\u0391\u03ac\u03b1\u0410\u0430\u04d0\u04d1\u04d2\u04d3\u13aa\u15c5"
          U"\u1d00\u1e9a\u1f00\u1f01\u1f08\u1f09\u1f70\u1f71\u1fb0\u1fb1\u1fb3\u1fb6\u1fb8"
          U"\u1fb9\u1fba\u1fbb\u1fbc\u2376\u237a\ua4ee\U000102a0\U00016f40"},
    {'b', U"\u0180\u0182\u0183\u0184\u0253\u0299\u0392\u0411\u0412\u042c\u0432\u0462\u0463"
          U"\u048c\u048d\u13cf\u13f4\u1472\u1473\u15af\u15f7\ua4d0\ua7b4\U00010282"
          U"\U000102a1\U00010301"},
    {'c', U"\u00a2\u023c\u03f2\u03f9\u0421\u0441\u04aa\u04ab\u13df\u1d04\u2ca4\u2ca5\ua4da"
          U"\uabaf\U000102a2\U00010302\U00010415\U0001043d\U0001051c\U000118e9\U000118f2"
          U"\U0001f74c"},
    {'d', U"\u00d0\u0110\u0111\u0189\u018c\u0256\u0257\u0501\u13a0\u13e7\u146f\u15de\u15ea"
          U"\u1d05\ua4d2\ua4d3"},
    {'e', U"\u0246\u0247\u0388\u0395\u0400\u0401\u0415\u0435\u0450\u0451\u04bd\u04bf\u04d6"
          U"\u04d7\u13ac\u1d07\u1f18\u1f19\u1fc8\u1fc9\u212e\u22ff\u2d39\ua4f0\uab32"
          U"\U00010286\U000118a6\U000118ae"},
    {'f', U"\u017f\u0191\u0192\u03dc\u0584\u15b4\u1d6e\u1e9b\u1e9d\ua4dd\ua730\ua798\ua799"
          U"\uab35\U00010287\U000102a5\U00010525\U000118a2\U000118c2\U0001d213"},
    {'g', U"\u018d\u01e4\u01e5\u0260\u0261\u0262\u050c\u0581\u13c0\u13f3\u1d83\ua4d6"},
    {'h', U"\u0126\u0127\u0266\u029c\u0389\u0397\u041d\u043d\u045b\u04a2\u04bb\u04c7\u04c9"
          U"\u0570\u13bb\u13c2\u13f2\u157c\u1f28\u1f29\u1fca\u1fcb\u1fcc\u210f\u2c67\u2c8e"
          U"\ua4e7\ua695\U000102cf"},
    {'j', U"\u0248\u0249\u037f\u03f3\u0408\u0458\u13ab\u148d\u1d0a\ua4d9\ua7b2"},
    {'k', U"\u0199\u039a\u040c\u041a\u043a\u049a\u049e\u13e6\u16d5\u1d0b\u20ad\u2c69\u2c94"
          U"\ua4d7\ua740\U00010518"},
    {'l', U"\u0131\u0141\u0142\u0196\u0197\u019a\u01c0\u0268\u0269\u026a\u026b\u026d\u029f"
          U"\u02db\u037a\u038a\u0399\u03aa\u03af\u03b9\u03ca\u0406\u0407\u0456\u0457\u04c0"
          U"\u04cf\u05c0\u05d5\u05df\u0622\u0627\u0661\u06f1\u07ca\u13a5\u13de\u14aa\u16c1"
          U"\u1d7b\u1d7c\u1f30\u1f31\u1f38\u1f39\u1f76\u1f77\u1fbe\u1fd0\u1fd1\u1fd6\u1fd8"
          U"\u1fd9\u1fda\u1fdb\u2223\u2224\u2373\u2378\u23fd\u2c92\u2cd0\u2d4f\ua4e1\ua4f2"
          U"\ua647\uab75\uffe8\U0001028a\U00010309\U00010320\U0001041b\U00010526\U000118a3"
          U"\U000118b2\U000118c3\U00016f16\U00016f28\U0001d22a\U0001e8c7\U0001ee00"},
    {'m', U"\u039c\u03fa\u041c\u043c\u04cd\u13b7\u15f0\u16d6\u1d0d\u2c98\ua4df\U000102b0"
          U"\U00010311\U00011700\U000118e3"},
    {'n', U"\u019d\u019e\u0273\u0274\u039d\u03b7\u0578\u057c\u1d70\u2c9a\ua4e0\U0001018e"
          U"\U00010513"},
    {'o', U"\u00d8\u00f8\u019f\u0275\u038c\u0398\u039f\u03b8\u03bf\u03c3\u03cc\u03d1\u03f4"
          U"\u041e\u043e\u0472\u0473\u04e6\u04e7\u04e8\u04e9\u0555\u0585\u05e1\u0647\u0665"
          U"\u06be\u06c1\u06d5\u06f5\u06ff\u07c0\u0966\u09e6\u0a66\u0ae6\u0b20\u0b66\u0be6"
          U"\u0c66\u0ce6\u0d20\u0d66\u0e50\u0ed0\u101d\u1040\u10ff\u12d0\u13be\u13eb\u1d0f"
          U"\u1d11\u1f40\u1f41\u1f48\u1f49\u1f78\u1f79\u1ff8\u1ff9\u2296\u229d\u236c\u2c9e"
          U"\u2c9f\u2d31\u2d41\u2d54\u3007\ua4f3\ua74a\ua74b\uab3d\uab3e\uab74\uab8e\uabbb"
          U"\U00010292\U000102ab\U00010404\U0001042c\U000104c2\U000104ea\U00010516"
          U"\U000114d0\U000118b5\U000118c8\U000118d7\U000118e0\U0001d21a\U0001f714"},
    {'p', U"\u01a5\u03a1\u03c1\u03f1\u0420\u0440\u13e2\u146d\u1d18\u1d7d\u1fe4\u1fe5\u1fec"
          U"\u2374\u2ca2\u2ca3\ua4d1\U00010295"},
    {'q', U"\u02a0\u051b\u0563\u0566\u2d55"},
    {'r', U"\u01a6\u024d\u027c\u027d\u0280\u0433\u0453\u0493\u13a1\u13d2\u1587\u1d26\u1d72"
          U"\u2c85\ua4e3\uab47\uab48\uab81\U000104b4\U00016f35\U0001d216"},
    {'s', U"\u01bd\u0282\u0405\u0455\u054f\u13d5\u13da\u1d74\ua4e2\ua731\uabaa\U00010296"
          U"\U00010420\U00010448\U000118c1\U00016f3a"},
    {'t', U"\u0166\u0167\u01ad\u01ae\u023e\u03a4\u03c4\u0422\u0442\u04ac\u13a2\u1d1b\u1d75"
          U"\u20ae\u22a4\u2361\u27d9\u2ca6\ua4d4\U00010297\U000102b1\U00010315\U000118bc"
          U"\U00016f0a\U0001f768"},
    {'u', U"\u00b5\u0244\u028b\u03bc\u03c5\u03cb\u03cd\u054d\u057d\u1200\u13cc\u144c\u1d1c"
          U"\u1d7e\u1f50\u1f51\u1f7a\u1f7b\u1fe0\u1fe1\u1fe6\u222a\u22c3\ua4f4\ua79f\uab4e"
          U"\uab52\uab9c\U000104ce\U000104f6\U000118b8\U000118d8\U00016f42"},
    {'v', U"\u03bd\u0474\u0475\u0476\u0477\u05d8\u0667\u06f7\u13d9\u142f\u1d20\u2228\u22c1"
          U"\u2d38\ua4e6\ua6df\uaba9\U00010197\U0001051d\U00011706\U000118a0\U000118c0"
          U"\U00016f08\U0001d20d"},
    {'w', U"\u026f\u0461\u051c\u051d\u0561\u13b3\u13d4\u1d21\u20a9\ua4ea\ua761\uab83"
          U"\U000114c5\U0001170a\U0001170e\U0001170f\U000118e6\U000118ef"},
    {'x', U"\u00d7\u03a7\u0425\u0445\u04b2\u1541\u157d\u166d\u166e\u16b7\u2573\u292b\u292c"
          U"\u2a2f\u2a30\u2cac\u2d5d\ua4eb\ua7b3\U00010196\U00010290\U000102b4\U00010317"
          U"\U00010322\U00010527\U000118ec"},
    {'y', U"\u00a5\u01b4\u024e\u024f\u0263\u028f\u038e\u03a5\u03ab\u03b3\u03d2\u03d3\u03d4"
          U"\u040e\u0423\u0443\u045e\u04ae\u04af\u04b0\u04b1\u04ee\u04ef\u04f0\u04f1\u04f2"
          U"\u04f3\u10e7\u13a9\u13bd\u1d8c\u1eff\u1f59\u1fe8\u1fe9\u1fea\u1feb\u213d\u2ca8"
          U"\ua4ec\uab5a\U000102b2\U000118a4\U000118dc\U00016f43"},
    {'z', U"\u01b5\u01b6\u0224\u0225\u0290\u0396\u13c3\u1d22\u1d76\ua4dc\uab93\U000102f5"
          U"\U000118a9\U000118c4\U000118e5"},
};

/* Returns the lowercase letter that `code_point` resembles, or else `code_point`. */
static int32_t fold_code_point(int32_t code_point)
{
    static const char from[] = "015Ii|", to[] = "olslll";
    if (code_point < 0x80) {
        const char *match = code_point ? strchr(from, code_point) : nullptr;
        return match ? to[match - from] : tolower(code_point);
    }
    for (size_t i = 0; i < COUNT(confusables); i++)
        for (const char32_t *candidate = confusables[i].code_points; *candidate; candidate++)
            if (*candidate == (char32_t)code_point)
                return confusables[i].letter;
    return code_point;
}

static bool is_letter_or_number(int32_t code_point)
{
    const char *category = utf8proc_category_string(code_point);
    return (*category == 'L' || *category == 'N') &&
           !string_is_unsafe_code_point((uint32_t)code_point);
}

static void append_folded(struct buffer *out, int32_t code_point)
{
    int32_t parts[MAX_DECOMPOSED_LENGTH];
    utf8proc_ssize_t count =
        utf8proc_decompose_char(fold_code_point(code_point), parts, COUNT(parts),
                                UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, &(int){});
    for (utf8proc_ssize_t i = 0; i < count && i < MAX_DECOMPOSED_LENGTH; i++) {
        int32_t folded = fold_code_point(parts[i]);
        if (folded == '$')
            folded = out->len ? 's' : '$'; /* "U$DC" replaces a letter, and "$USDC" is a prefix */
        if (is_letter_or_number(folded))
            buffer_append_byte(out, folded < 0x80 ? (char)folded : '?');
    }
}

struct span confusable_compute_skeleton(struct arena *arena, struct span text)
{
    struct buffer out = {.arena = arena};
    while (text.len) {
        uint32_t code_point;
        size_t len = utf8_decode(&code_point, text.data, text.data + text.len);
        if (len)
            append_folded(&out, (int32_t)code_point);
        text = span_skip(text, len ? len : 1);
    }
    return buffer_to_span(&out);
}
