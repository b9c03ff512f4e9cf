"""Distils GPT-2 into DistilGPT2 for a few steps. Needs PyTorch and Transformers."""

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import kullback as kb

TEACHER, STUDENT = "openai-community/gpt2", "distilbert/distilgpt2"
TEMPERATURE = 2
TEXTS = [
    "The river rose all night, and by morning the lower fields were under water.",
    "Stir the flour into the butter, then add the milk a little at a time.",
    "She missed the last train.",
]

device = "cuda" if torch.cuda.is_available() else "cpu"
teacher = AutoModelForCausalLM.from_pretrained(TEACHER).to(device)
student = AutoModelForCausalLM.from_pretrained(STUDENT).to(device)
tokenizer = AutoTokenizer.from_pretrained(TEACHER)
tokenizer.pad_token = tokenizer.eos_token
batch = tokenizer(TEXTS, padding=True, return_tensors="pt").to(device)
mask = batch["attention_mask"]
optimizer = torch.optim.AdamW(student.parameters(), lr=3e-5)

with torch.no_grad():
    target = teacher(**batch).logits
for step in range(5):
    logits = student(**batch).logits
    tokens = kb.divergence(target, logits, logits=True, temperature=TEMPERATURE, mask=mask)
    loss = tokens.sum() / mask.sum()
    optimizer.zero_grad()
    # The square keeps the gradient's size the same at any temperature.
    (TEMPERATURE**2 * loss).backward()
    optimizer.step()
    print(f"step {step}: KL {loss.item():.4f} nats a token")
