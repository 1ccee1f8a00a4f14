from tvm.relax.frontend import nn

WIDTH, HEADS, WORDS = 768, 12, 32000


class Attention(nn.Module):
    def __init__(self):
        self.q, self.k, self.v, self.out = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, x):
        split = (*x.shape[:2], HEADS, WIDTH // HEADS)
        q, k, v = (
            nn.permute_dims(nn.reshape(project(x), split), [0, 2, 1, 3])
            for project in (self.q, self.k, self.v)
        )
        scores = nn.matmul(q, nn.permute_dims(k, [0, 1, 3, 2])) * split[-1] ** -0.5
        mixed = nn.permute_dims(nn.matmul(nn.softmax(scores), v), [0, 2, 1, 3])
        return self.out(nn.reshape(mixed, x.shape))


class MLP(nn.Module):
    def __init__(self):
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x):
        return self.down(nn.gelu(self.up(x)))


class Layer(nn.Module):
    def __init__(self):
        self.norm1, self.attention = nn.LayerNorm(WIDTH), Attention()
        self.norm2, self.mlp = nn.LayerNorm(WIDTH), MLP()

    def forward(self, x):
        x = x + self.attention(self.norm1(x))
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    def __init__(self):
        self.embedding = nn.Embedding(WORDS, WIDTH)
        self.layers = nn.ModuleList([Layer() for _ in range(12)])
        self.norm, self.head = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WORDS)

    def forward(self, tokens):
        x = self.embedding(tokens)
        for layer in self.layers:
            x = layer(x)
        return self.head(self.norm(x))


tokens = nn.spec.Tensor([1, "n"], "int32")
mod, params = Transformer().export_tvm({"forward": {"tokens": tokens}})
